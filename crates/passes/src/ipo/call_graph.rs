//! The order in which call-graph passes meet functions.

use corolit_ir::{Body, Const, ConstKind, Global, IdMap, Module};
use rustc_hash::FxHashSet;

/// The defined functions. Except in cycles, each comes after those that it calls or mentions, and
/// a cycle is broken at a mention rather than at a call.
pub(crate) fn bottom_up(module: &Module) -> Vec<Global> {
    let mut roots: Vec<Global> = module.bodies().map(|(function, _)| function).collect();
    let found = module.map_each(roots.clone(), |function| {
        module.body(function).map(|body| Edges::of(module, body)).unwrap_or_default()
    });
    let mut edges: IdMap<Global, Edges> = IdMap::default();
    roots.iter().zip(found).for_each(|(&function, found)| edges[function] = found);

    roots.sort_by_key(|&function| module[function].linkage.is_local());
    let by_mention = postorder(&roots, |function| &edges[function].targets);
    postorder(&by_mention, |function| &edges[function].targets[..edges[function].calls])
}

#[derive(Clone, Default)]
struct Edges {
    /// The callees, and then the functions whose address is used.
    targets: Vec<Global>,
    calls: usize,
}

impl Edges {
    fn of(module: &Module, body: &Body) -> Self {
        let may_lead_to_code = |constant| match *module.const_kind(constant) {
            ConstKind::Global(global) => !module.is_declaration(global),
            _ => !module.const_operands(constant).is_empty(),
        };
        // This scan is much cheaper than the walk below.
        if !body.constant_operands().any(may_lead_to_code) {
            return Self::default();
        }
        let (mut targets, mut constants) = (Vec::new(), Vec::<Const>::new());
        for inst in body.all_insts() {
            let callee = body.direct_callee(module, inst);
            targets.extend(callee.filter(|&callee| !module.is_declaration(callee)));
            let others = &body.operands(inst)[usize::from(callee.is_some())..];
            constants.extend(others.iter().filter_map(|operand| operand.as_const()));
        }
        let (calls, mut seen) = (targets.len(), FxHashSet::default());
        while let Some(constant) = constants.pop() {
            match (module.const_kind(constant), module.const_operands(constant)) {
                (&ConstKind::Global(global), _) => {
                    targets.extend(module.body(global).map(|_| global));
                }
                (_, parts) if !parts.is_empty() && seen.insert(constant) => constants.extend(parts),
                _ => {}
            }
        }
        Self { targets, calls }
    }
}

fn postorder<'a>(roots: &[Global], targets: impl Fn(Global) -> &'a [Global]) -> Vec<Global> {
    let mut order = Vec::with_capacity(roots.len());
    let mut seen: IdMap<Global, bool> = IdMap::default();
    let mut path = vec![(None, roots.iter())];
    while let Some((function, rest)) = path.last_mut() {
        match rest.find(|&&target| !seen[target]) {
            Some(&next) => {
                seen[next] = true;
                path.push((Some(next), targets(next).iter()));
            }
            None => {
                order.extend(*function);
                path.pop();
            }
        }
    }
    order
}
