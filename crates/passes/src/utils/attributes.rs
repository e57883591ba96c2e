//! Removes attributes that a transform has made untrue.

use corolit_ir::{AttrKind, Global, Module};

/// Removes an attribute from a function itself, its result and all its parameters.
pub(crate) fn drop_attribute(module: &mut Module, function: Global, kind: AttrKind) {
    let params = 0..module.signature(module[function].ty).params.len();
    let old = module.function_attributes(function);
    let is_on_param = params.clone().any(|index| module.has_attr(old.param(index), kind));
    if !is_on_param && !module.has_attr(old.function, kind) && !module.has_attr(old.result, kind) {
        return;
    }
    let attrs = module.edit_attributes(module.function(function).attrs, |attributes| {
        attributes.function = module.without_attrs(attributes.function, &[kind]);
        attributes.result = module.without_attrs(attributes.result, &[kind]);
        for index in params {
            attributes.set_param(index, module.without_attrs(attributes.param(index), &[kind]));
        }
    });
    module.function_mut(function).attrs = attrs;
}
