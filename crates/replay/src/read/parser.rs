//! From tokens to syntax.

use super::expression::{self, SUM, integer};
use super::lexer::{Kind, Token, tokens};
use super::source_lines::{Location, SourceLines};
use super::syntax::{Declaration, Function, Instruction, Module, Statement, Term};
use crate::error::{Error, Result};
use crate::limits;

const SPACES: [&str; 9] =
    [".reg", ".param", ".local", ".shared", ".global", ".const", ".tex", ".texref", ".surfref"];

pub(crate) fn parse(text: &str) -> Result<Module<'_>> {
    if text.len() > limits::TEXT_BYTES {
        return Err(Error::limit(format!(
            "the PTX is over the limit of {} MB",
            limits::TEXT_BYTES >> 20
        )));
    }
    let mut parser =
        Parser { tokens: tokens(text)?, position: 0, source_lines: SourceLines::default() };
    let module = parser.module().map_err(|error| error.at(parser.peek().line))?;
    let code = &parser.tokens[..parser.tokens.len() - 1];
    let [first_line, last_line] =
        [code.first(), code.last()].map(|token| token.map_or(1, |token| token.line));
    let digest = digest(code, first_line);
    Ok(Module { source_lines: parser.source_lines, text, first_line, last_line, digest, ..module })
}

/// FNV-1a, over each token's bytes and then its line. Stored decisions hold it, so it must never change.
fn digest(tokens: &[Token], first_line: u32) -> u64 {
    let words = tokens.iter().flat_map(|token| {
        token.text.bytes().map(u64::from).chain([0x100 + u64::from(token.line - first_line)])
    });
    words.fold(0xcbf2_9ce4_8422_2325, |digest, word| (digest ^ word).wrapping_mul(0x100_0000_01b3))
}

struct Parser<'a> {
    tokens: Vec<Token<'a>>,
    position: usize,
    source_lines: SourceLines,
}

impl<'a> Parser<'a> {
    fn peek(&self) -> Token<'a> {
        self.tokens[self.position]
    }

    fn next(&mut self) -> Token<'a> {
        let token = self.peek();
        self.position += usize::from(token.kind != Kind::End);
        token
    }

    fn take(&mut self, text: &str) -> bool {
        let found = self.peek().text == text;
        self.position += usize::from(found);
        found
    }

    fn unexpected<T>(&self, wanted: &str) -> Result<T> {
        let found: String = self.peek().text.chars().take(40).collect();
        Err(Error::invalid(format!("expected {wanted}, but found `{found}`")))
    }

    fn expect(&mut self, text: &str) -> Result<()> {
        if self.take(text) { Ok(()) } else { self.unexpected(&format!("`{text}`")) }
    }

    fn is_at_directive(&self) -> bool {
        self.peek().kind == Kind::Word && self.peek().text.starts_with('.')
    }

    fn name(&mut self) -> Result<&'a str> {
        match self.peek().kind == Kind::Word && !self.is_at_directive() {
            true => Ok(self.next().text),
            false => self.unexpected("a name"),
        }
    }

    fn count(&mut self) -> Result<u64> {
        match integer(self.peek().text) {
            Some(count) => Ok((count, self.next()).0),
            _ => self.unexpected("a whole number"),
        }
    }

    /// `.file` or `.loc`, which ends with its line.
    fn source_directive(&mut self) {
        let Token { text: directive, line, .. } = self.next();
        let (mut own, mut inlined_at) = (None, None);
        if directive == ".loc" {
            own = self.location();
        } else if let Ok(file) = self.count() {
            self.source_lines.files.insert(file, self.peek().text.trim_matches('"').into());
        }
        while self.peek().line == line && self.peek().kind != Kind::End {
            if self.next().text == "inlined_at" {
                inlined_at = self.location();
            }
        }
        own.inspect(|&own| self.source_lines.add(line, own, inlined_at));
    }

    fn location(&mut self) -> Option<Location> {
        let (file, line) = (self.count().ok()?, self.count().ok()?);
        Some([file, line, self.peek().text.parse().unwrap_or(0)])
    }

    fn skip_past(&mut self, mark: &str) -> Result<()> {
        while self.peek().text != mark && self.peek().kind != Kind::End {
            self.next();
        }
        self.expect(mark)
    }

    /// Items with commas between them, up to and including the mark `close`.
    fn list<T>(
        &mut self,
        close: &str,
        mut item: impl FnMut(&mut Self) -> Result<T>,
    ) -> Result<Vec<T>> {
        let mut items = Vec::new();
        while !self.take(close) {
            if !items.is_empty() && !self.take(",") {
                return self.unexpected(&format!("`,` or `{close}`"));
            }
            items.push(item(self)?);
        }
        Ok(items)
    }

    fn module(&mut self) -> Result<Module<'a>> {
        let mut module = Module::default();
        let mut linkage = "";
        while self.peek().kind != Kind::End {
            match self.peek().text {
                ".version" => drop([self.next(), self.next()]),
                ".target" => {
                    self.next();
                    while let Ok(name) = self.name() {
                        if name.starts_with("sm_") {
                            module.target = name;
                        }
                        if !self.take(",") {
                            break;
                        }
                    }
                }
                ".address_size" => {
                    self.next();
                    if self.count()? != 64 {
                        return Err(Error::not_modelled("an address size other than 64"));
                    }
                }
                ".file" => self.source_directive(),
                ".section" => self.skip_past("}")?,
                ".pragma" => self.skip_past(";")?,
                ".alias" => {
                    self.next();
                    let [alias, name] = self.list(";", Self::name)?[..] else {
                        return Err(Error::invalid(".alias takes two names"));
                    };
                    module.aliases.insert(alias, name);
                }
                ".visible" | ".extern" | ".weak" | ".common" => {
                    linkage = self.next().text;
                    continue;
                }
                ".entry" | ".func" => module.functions.push(self.function(linkage)?),
                space if SPACES.contains(&space) => {
                    module.variables.extend(self.declarations(linkage)?);
                }
                directive if self.is_at_directive() => {
                    return Err(Error::not_modelled(format!("the directive {directive}")));
                }
                _ => return self.unexpected("a directive of PTX, such as `.version` or `.func`"),
            }
            linkage = "";
        }
        Ok(module)
    }

    fn function(&mut self, linkage: &str) -> Result<Function<'a>> {
        let Token { text: kind, line, .. } = self.next();
        let parameters = |parser: &mut Self| match parser.take("(") {
            true => parser.list(")", |parser| {
                parser.kind_of_declaration().and_then(|kind| parser.declarator(kind))
            }),
            false => Ok(Vec::new()),
        };
        let (results, name, parameters) = (parameters(self)?, self.name()?, parameters(self)?);
        let mut function = Function {
            name,
            is_kernel: kind == ".entry",
            is_visible: linkage == ".visible",
            is_linked: !linkage.is_empty(),
            results,
            parameters,
            line,
            ..Function::default()
        };
        // Hints for the assembler and the launch, each with its numbers.
        while self.is_at_directive() && !SPACES.contains(&self.peek().text) {
            let (directive, mut numbers) = (self.next().text, Vec::new());
            while self.peek().kind == Kind::Number {
                numbers.push(self.count()?.min(u32::MAX.into()) as u32);
                self.take(",");
            }
            let extents = Some([0, 1, 2].map(|axis| *numbers.get(axis).unwrap_or(&1)));
            match directive {
                ".pragma" => self.skip_past(";")?,
                ".reqntid" => function.required_block = extents,
                ".maxntid" => {
                    function.most_threads = Some(numbers.into_iter().fold(1, u32::saturating_mul))
                }
                ".reqnctapercluster" => function.cluster = extents,
                ".explicitcluster" => function.needs_clusters = true,
                ".maxclusterrank" => function.largest_cluster = numbers.first().copied(),
                ".blocksareclusters" => {
                    return Err(Error::not_modelled("the directive .blocksareclusters"));
                }
                _ => (),
            }
        }
        function.body = if self.take(";") { None } else { Some(self.body()?) };
        Ok(function)
    }

    /// A declaration up to its first name.
    fn kind_of_declaration(&mut self) -> Result<Declaration<'a>> {
        let Token { text: space, line, .. } = self.peek();
        if !SPACES.contains(&space) {
            return self.unexpected("a declaration");
        }
        self.next();
        let (mut ty, mut alignment, mut extents, mut is_pointer) = ("", None, Vec::new(), false);
        while self.is_at_directive() {
            match self.next().text {
                // After `.ptr` come the space and the alignment of what is pointed at.
                ".align" if is_pointer => drop(self.count()?),
                ".align" => alignment = Some(self.count()?),
                ".ptr" => is_pointer = true,
                ".attribute" => self.skip_past(")")?,
                ".v2" => extents.push(2),
                ".v4" => extents.push(4),
                _ if is_pointer => (),
                // It is held, moved and stored just as two halves are.
                ".b128" => (ty, extents) = ("b64", vec![2]),
                name => ty = &name[1..],
            }
        }
        let (space, name) = (&space[1..], "");
        Ok(Declaration {
            space,
            ty,
            name,
            register_count: None,
            lanes: extents.iter().product(),
            extents,
            alignment,
            is_extern: false,
            is_linked: false,
            initializer: None,
            line,
        })
    }

    /// A name, with what follows it.
    fn declarator(&mut self, kind: Declaration<'a>) -> Result<Declaration<'a>> {
        let mut declaration = Declaration { name: self.name()?, ..kind };
        if self.take("<") {
            declaration.register_count = Some(self.count()?);
            self.expect(">")?;
        }
        let mut extents = Vec::new();
        while self.take("[") {
            extents.push(if self.peek().text == "]" { 0 } else { self.count()? });
            self.expect("]")?;
        }
        declaration.extents.splice(..0, extents);
        if self.take("=") {
            declaration.initializer = Some(self.term(0)?);
        }
        Ok(declaration)
    }

    fn declarations(&mut self, linkage: &str) -> Result<Vec<Declaration<'a>>> {
        let (is_extern, is_linked) = (linkage == ".extern", !linkage.is_empty());
        let kind = Declaration { is_extern, is_linked, ..self.kind_of_declaration()? };
        self.list(";", |parser| parser.declarator(kind.clone()))
    }

    fn body(&mut self) -> Result<Vec<(Statement<'a>, u32)>> {
        self.expect("{")?;
        let (mut statements, mut depth) = (Vec::new(), 0);
        loop {
            let line = self.peek().line;
            let mut add = |statement| statements.push((statement, line));
            match self.peek().text {
                ".loc" | ".file" => self.source_directive(),
                ".pragma" => self.skip_past(";")?,
                space if SPACES.contains(&space) => {
                    self.declarations("")?.into_iter().map(Statement::Declare).for_each(add);
                }
                directive if self.is_at_directive() => {
                    return Err(Error::not_modelled(format!("the directive {directive}")));
                }
                _ if self.take("{") => {
                    depth += 1;
                    check_depth(depth)?;
                    add(Statement::OpenScope);
                }
                _ if self.take("}") => {
                    if depth == 0 {
                        return Ok(statements);
                    }
                    depth -= 1;
                    add(Statement::CloseScope);
                }
                _ if self.take(";") => (),
                _ => self.label_or_instruction()?.into_iter().for_each(add),
            }
        }
    }

    fn label_or_instruction(&mut self) -> Result<Option<Statement<'a>>> {
        let guard = if self.take("@") { Some(self.term(0)?) } else { None };
        let name = self.name()?;
        if guard.is_some() || !self.take(":") {
            let operands = self.list(";", |parser| parser.term(0))?;
            return Ok(Some(Statement::Instruction(Instruction { guard, opcode: name, operands })));
        }
        if self.take(".branchtargets") {
            return Ok(Some(Statement::BranchTargets(
                name,
                self.list(";", |parser| parser.term(0))?,
            )));
        }
        // These only tell the assembler what an indirect call may reach.
        if self.take(".callprototype") || self.take(".calltargets") {
            return self.skip_past(";").map(|()| None);
        }
        Ok(Some(Statement::Label(name)))
    }

    fn term(&mut self, depth: usize) -> Result<Term<'a>> {
        check_depth(depth)?;
        let inner = |parser: &mut Self| parser.term(depth + 1);
        let mut term = match self.peek().kind {
            _ if self.is_at_integer() => Term::Integer(self.expression(0)?),
            _ if self.take("[") => return self.list("]", inner).map(Term::Address),
            _ if self.take("{") => return self.list("}", inner).map(Term::Vector),
            _ if self.take("(") => return self.list(")", inner).map(Term::List),
            _ if self.take("!") => return self.name().map(Term::Not),
            Kind::Mark
                if self.peek().text == "-" && self.tokens[self.position + 1].kind == Kind::Word =>
            {
                self.next();
                return self.name().map(Term::Negated);
            }
            Kind::Word => self.named_term()?,
            _ => self.float()?,
        };
        if let (Term::Integer(mask), true) = (&term, self.peek().text == "(") {
            self.next();
            return Ok((Term::Masked(*mask, Box::new(inner(self)?)), self.expect(")")?).0);
        }
        match (&mut term, self.peek().text) {
            (Term::Name(_, offset), "+" | "-") => *offset = self.expression(SUM)?,
            (_, "+" | "-" | "*" | "/") => {
                return Err(Error::not_modelled("arithmetic on float constants"));
            }
            _ => (),
        }
        Ok(term)
    }

    fn named_term(&mut self) -> Result<Term<'a>> {
        let name = self.name()?;
        if self.take("|") {
            return Ok(Term::Both(name, self.name()?));
        }
        // A variable's generic address is its global one.
        if name == "generic" && self.take("(") {
            return Ok((Term::Name(self.name()?, 0), self.expect(")")?).0);
        }
        Ok(Term::Name(name, 0))
    }

    fn is_at_integer(&self) -> bool {
        let mut ahead = self.tokens[self.position..].iter().take(limits::NESTING);
        let first = ahead.find(|token| !matches!(token.text, "+" | "-" | "~" | "("));
        first.is_some_and(|token| token.kind == Kind::Number && integer(token.text).is_some())
    }

    fn expression(&mut self, level: usize) -> Result<u64> {
        let mut rest = &self.tokens[self.position..];
        let value = expression::evaluate(&mut rest, level, 0);
        self.position = self.tokens.len() - rest.len();
        value
    }

    fn float(&mut self) -> Result<Term<'a>> {
        self.take("+");
        let negative = self.take("-");
        let Some(term) = float(self.peek().text).filter(|_| self.peek().kind == Kind::Number)
        else {
            return self.unexpected("an operand");
        };
        self.next();
        Ok(match term {
            Term::F32(bits) if negative => Term::F32(bits ^ 1 << 31),
            Term::F64(bits) if negative => Term::F64(bits ^ 1 << 63),
            _ => term,
        })
    }
}

fn check_depth(depth: usize) -> Result<()> {
    match depth <= limits::NESTING {
        true => Ok(()),
        false => {
            Err(Error::limit(format!("brackets are nested more than {} deep", limits::NESTING)))
        }
    }
}

fn float(text: &str) -> Option<Term<'static>> {
    match text.split_at_checked(2) {
        Some(("0f" | "0F", bits)) if bits.len() == 8 => {
            u32::from_str_radix(bits, 16).ok().map(Term::F32)
        }
        Some(("0d" | "0D", bits)) if bits.len() == 16 => {
            u64::from_str_radix(bits, 16).ok().map(Term::F64)
        }
        _ if text.contains(['.', 'e', 'E']) => text.parse().ok().map(f64::to_bits).map(Term::F64),
        _ => None,
    }
}
