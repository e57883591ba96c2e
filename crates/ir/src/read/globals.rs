//! Reading globals, apart from the bodies of functions.

use super::Result;
use super::lexer::{Kind, Token, unescape};
use super::parser::Parser;
use crate::module::Assembly;
use crate::{
    Align, AttrKind, Attributes, Function, Global, GlobalData, GlobalKind, Linkage, Node, Release,
    Symbol, Type, Variable,
};

const SANITIZER_KEYWORDS: [&str; 4] =
    ["no_sanitize_address", "no_sanitize_hwaddress", "sanitize_memtag", "sanitize_address_dyninit"];

impl<'t> Parser<'_, 't> {
    /// `target triple = "..."` or `target datalayout = "..."`: whether it is the triple, and the text.
    pub fn target(&mut self) -> Result<(bool, Symbol)> {
        self.advance();
        let is_triple = self.eat_word("triple");
        if !is_triple && !self.eat_word("datalayout") {
            return Err(self.expected("'triple' or 'datalayout'"));
        }
        self.expect(b'=')?;
        Ok((is_triple, self.string_symbol()?))
    }

    /// `module asm "line"`, or with properties and more lines, as LLVM 23 has it.
    pub fn module_assembly(&mut self) -> Result<Vec<Assembly>> {
        self.advance();
        self.expect_word("asm")?;
        let mut properties = None;
        if self.at(b'(') {
            properties = Some(self.module.symbol(self.bracketed_text(b'(', b')')?));
        }
        let mut lines = vec![Assembly { properties, line: self.string_symbol()? }];
        while self.token.kind == Kind::String {
            lines.push(Assembly { properties, line: self.string_symbol()? });
        }
        if properties.is_some() || lines.len() > 1 {
            self.needs(Release::LLVM_23);
        }
        Ok(lines)
    }

    pub fn comdat_selection(&mut self) -> Result<Symbol> {
        self.expect_word("comdat")?;
        let selection =
            self.eat_any(&["any", "exactmatch", "largest", "nodeduplicate", "samesize"]);
        selection.ok_or_else(|| self.expected("a selection kind such as 'any'"))
    }

    /// A global without its body, or with `head_only` as much as gives its address a type.
    pub fn global(&mut self, global: Global, head_only: bool) -> Result<GlobalData> {
        if self.token.kind == Kind::Global {
            return self.variable_or_alias(global, head_only);
        }
        self.function_header(global, head_only, |_| {})
    }

    /// What all globals start with. Also returns whether a linkage was written.
    fn linkage_and_visibility(&mut self, offset: u32) -> (GlobalData, bool) {
        let mut data = GlobalData::new(Type::VOID, GlobalKind::Variable(Variable::default()));
        let linkage = self.eat_keyword(Linkage::from_keyword);
        data.offset = Some(offset);
        data.linkage = linkage.unwrap_or(Linkage::External);
        data.dso_local = !self.eat_word("dso_preemptable") && self.eat_word("dso_local");
        self.eat_word("default");
        data.visibility = self.eat_any(&["hidden", "protected"]);
        data.dll_storage = self.eat_any(&["dllimport", "dllexport"]);
        (data, linkage.is_some())
    }

    fn unnamed_addr(&mut self) -> Option<Symbol> {
        self.eat_any(&["unnamed_addr", "local_unnamed_addr"])
    }

    /// A section, a partition, a comdat or an alignment. Returns whether one stood here.
    fn placement(&mut self, global: Global, data: &mut GlobalData) -> Result<bool> {
        if self.eat_word("section") {
            data.section = Some(self.string_symbol()?);
        } else if self.eat_word("partition") {
            data.partition = Some(self.string_symbol()?);
        } else if self.eat_word("align") {
            data.align = Some(self.alignment()?);
        } else if self.word() == b"comdat" {
            let undefined = self.error("this comdat is not defined");
            self.advance();
            let name = match self.at(b'(') {
                true => unescape(
                    self.parenthesized(|parser| parser.take(Kind::Comdat, "a comdat"))?.text,
                ),
                false => self.module.global_name(global).into(),
            };
            let name = self.module.symbol(name);
            data.comdat =
                Some(self.module.comdats.contains_key(&name).then_some(name).ok_or(undefined)?);
        } else {
            return Ok(false);
        }
        Ok(true)
    }

    fn variable_or_alias(&mut self, global: Global, head_only: bool) -> Result<GlobalData> {
        let offset = self.advance().offset;
        self.expect(b'=')?;
        let (mut data, has_linkage) = self.linkage_and_visibility(offset);
        if self.word() == b"thread_local" {
            data.thread_local = Some(self.word_with_arguments()?);
        }
        data.unnamed_addr = self.unnamed_addr();
        data.address_space = self.address_space()?.unwrap_or(0);
        let mut variable = Variable {
            externally_initialized: self.eat_word("externally_initialized"),
            ..Variable::default()
        };
        let keyword = self.word();
        if !matches!(keyword, b"global" | b"constant" | b"alias" | b"ifunc") {
            return Err(self.expected("'global', 'constant', 'alias' or 'ifunc'"));
        }
        self.advance();
        data.ty = self.value_type()?;

        let is_variable = matches!(keyword, b"global" | b"constant");
        if !is_variable {
            self.expect(b',')?;
            // The target is needed early, since an alias lies in its address space.
            let is_untyped = matches!(
                self.word(),
                b"bitcast" | b"getelementptr" | b"addrspacecast" | b"inttoptr"
            );
            if head_only {
                data.address_space = self.target_address_space(is_untyped)?;
                return Ok(data);
            }
            let target =
                if is_untyped { self.constant_expression()? } else { self.typed_constant()? };
            data.address_space = self.module[global].address_space;
            data.kind = if keyword == b"alias" {
                GlobalKind::Alias(target)
            } else {
                GlobalKind::IFunc(target)
            };
        } else if head_only {
            return Ok(data);
        } else if !(has_linkage && matches!(data.linkage, Linkage::External | Linkage::ExternWeak))
        {
            variable.initializer = Some(self.constant(data.ty)?);
        }

        let mut attachments = Vec::new();
        while self.eat(b',') {
            if let Some(word) = self.eat_any(&SANITIZER_KEYWORDS) {
                variable.properties.push(word);
            } else if self.eat_word("code_model") {
                let model = self.take(Kind::String, "a code model")?.text;
                variable
                    .properties
                    .push(self.module.symbol([b"code_model \"", model, b"\""].concat()));
            } else if !self.placement(global, &mut data)? {
                attachments.push(self.attachment()?);
            }
        }
        data.attachments = self.module.attach(&attachments);
        if is_variable {
            variable.is_constant = keyword == b"constant";
            variable.attrs = self.attributes()?;
            data.kind = GlobalKind::Variable(variable);
        }
        Ok(data)
    }

    /// The address space of an alias's target, found without resolving any name in it.
    fn target_address_space(&mut self, is_untyped: bool) -> Result<u32> {
        if is_untyped {
            let is_gep = self.advance().text == b"getelementptr";
            self.flags();
            if self.eat_word("inrange") {
                self.bracketed_text(b'(', b')')?;
            }
            self.expect(b'(')?;
            if is_gep {
                self.value_type().and_then(|_| self.expect(b','))?;
            }
            while !is_gep && !self.eat_word("to") && self.token.kind != Kind::End {
                if self.at(b'(') {
                    self.bracketed_text(b'(', b')')?;
                } else {
                    self.advance();
                }
            }
        }
        let not_a_pointer = self.expected("a pointer");
        self.value_type().and_then(|ty| self.module.address_space(ty).ok_or(not_a_pointer))
    }

    fn function_attachments(&mut self, attachments: &mut Vec<(Symbol, Node)>) -> Result<()> {
        while self.token.kind == Kind::Metadata {
            attachments.push(self.attachment()?);
        }
        Ok(())
    }

    /// From `define` or `declare` up to the body. `on_param` gets each parameter's name.
    pub fn function_header(
        &mut self,
        global: Global,
        head_only: bool,
        mut on_param: impl FnMut(Option<Token<'t>>),
    ) -> Result<GlobalData> {
        let (module, keyword) = (self.module, self.advance());
        let mut attachments = Vec::new();
        self.function_attachments(&mut attachments)?;
        let (mut data, _) = self.linkage_and_visibility(keyword.offset);
        let mut function =
            Function { convention: self.calling_convention()?, ..Function::default() };
        let mut attributes = Attributes::default();
        attributes.result = self.attributes()?;
        let result = self.any_type()?;
        self.take(Kind::Global, "the function's name")?;

        let (mut params, mut variadic) = (Vec::new(), false);
        self.expect(b'(')?;
        self.list(b')', |parser| {
            variadic = parser.eat_word("...");
            if !variadic {
                params.push(parser.value_type()?);
                attributes.set_param(params.len() - 1, parser.attributes()?);
                on_param((parser.token.kind == Kind::Local).then(|| parser.advance()));
            }
            Ok(())
        })?;
        data.ty = module.function_type(result, &params, variadic);
        data.unnamed_addr = self.unnamed_addr();
        data.address_space =
            self.address_space()?.unwrap_or(module.data_layout().program_address_space);
        if head_only {
            return Ok(data);
        }

        attributes.function = self.attributes()?;
        data.align = module.int_attr(attributes.function, AttrKind::Align).and_then(Align::new);
        if data.align.is_some() {
            attributes.function = module.without_attrs(attributes.function, &[AttrKind::Align]);
        }
        function.attrs = module.attr_list(attributes);
        while self.placement(global, &mut data)? {}
        if self.eat_word("prefalign") {
            self.needs(Release::LLVM_23);
            function.preferred_align = Some(self.parenthesized(Self::alignment)?);
        }
        if self.eat_word("gc") {
            function.gc = Some(self.string_symbol()?);
        }
        let Function { prefix, prologue, personality, .. } = &mut function;
        for (word, slot) in
            [("prefix", prefix), ("prologue", prologue), ("personality", personality)]
        {
            *slot = self.eat_word(word).then(|| self.typed_constant()).transpose()?;
        }
        if keyword.text == b"define" {
            self.function_attachments(&mut attachments)?;
        }
        data.attachments = module.attach(&attachments);
        data.kind = GlobalKind::Function(function);
        Ok(data)
    }
}
