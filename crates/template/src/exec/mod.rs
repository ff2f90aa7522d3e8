//! Holds named templates and runs them.

mod control;
mod expression;

use std::collections::HashMap;
use std::rc::Rc;

use crate::error::{Result, bail};
use crate::syntax::{self, Parsed, Source, Template, Variable};
use crate::{Generator, Library, Str, Value, limits};

/// `None` is Go's "no value". It differs from a nil in a map: a field of it is no value again, not an error.
type Data = Option<Value>;

pub struct Executor<'a> {
    library: &'a Library<'a>,
    pub generator: Generator,
    templates: HashMap<Str, Rc<Template>>,
    /// The strings being run as templates, whose definitions last as long as they run.
    overlays: Vec<Rc<Parsed>>,
    parsed_strings: HashMap<Str, Rc<Parsed>>,
    /// The variables of every running template, innermost last.
    variables: Vec<(Variable, Data)>,
    /// Where those of the innermost template start.
    frame: usize,
}

impl<'a> Executor<'a> {
    pub fn new(library: &'a Library<'a>, generator: Generator) -> Self {
        Self {
            library,
            generator,
            templates: HashMap::new(),
            overlays: Vec::new(),
            parsed_strings: HashMap::new(),
            variables: Vec::new(),
            frame: 0,
        }
    }

    /// Parses a file. It and its definitions replace earlier templates of the same names, unless blank.
    pub fn add(&mut self, name: &str, text: Str) -> Result<()> {
        let parsed = syntax::parse(Source { name: Some(name.into()), text }, self.library)?;
        for (name, template) in parsed.defined.into_iter().chain([(name.into(), parsed.main)]) {
            if !(self.templates.contains_key(&name) && template.is_blank()) {
                self.templates.insert(name, template);
            }
        }
        Ok(())
    }

    pub fn execute(&mut self, name: &[u8], data: Value) -> Result<Vec<u8>> {
        let template = self.find(name)?;
        self.render(&template, data)
    }

    /// Runs a string as a template that can call the named ones.
    pub fn execute_text(&mut self, text: &Str, data: Value) -> Result<Vec<u8>> {
        let parsed = match self.parsed_strings.get(text) {
            Some(parsed) => parsed.clone(),
            None => {
                let parsed = Rc::new(syntax::parse(Source { name: None, text: text.clone() }, self.library)?);
                self.parsed_strings.insert(text.clone(), parsed.clone());
                parsed
            }
        };
        self.overlays.push(parsed.clone());
        let output = self.render(&parsed.main, data);
        self.overlays.pop();
        output
    }

    fn find(&self, name: &[u8]) -> Result<Rc<Template>> {
        let overlaid = self.overlays.iter().rev().filter_map(|parsed| parsed.defined.get(name));
        let mut candidates = overlaid.chain(self.templates.get(name)).peekable();
        let Some(&first) = candidates.peek() else {
            bail!("no template {:?} is defined", String::from_utf8_lossy(name));
        };
        let chosen =
            if self.overlays.is_empty() { None } else { candidates.find(|template| !template.is_blank()) };
        Ok(chosen.unwrap_or(first).clone())
    }

    fn render(&mut self, template: &Template, data: Value) -> Result<Vec<u8>> {
        let mut out = Vec::new();
        let outcome = self.run(template, present(data), &mut out);
        limits::release(out.len());
        outcome.map(|()| out)
    }

    fn run(&mut self, template: &Template, dot: Data, out: &mut Vec<u8>) -> Result<()> {
        let _level = limits::descend()?;
        let outer = std::mem::replace(&mut self.frame, self.variables.len());
        self.variables.push((syntax::ROOT, dot.clone()));
        let result = self.walk(&template.body, &template.source, &dot, out);
        self.variables.truncate(self.frame);
        self.frame = outer;
        result.map(drop).map_err(|error| error.leaving(&template.source))
    }

    fn variable(&mut self, wanted: Variable) -> Result<&mut Data> {
        match self.variables[self.frame..].iter_mut().rfind(|(variable, _)| *variable == wanted) {
            Some((_, data)) => Ok(data),
            None => bail!("undefined variable; declare it with := before using it"),
        }
    }
}

fn present(value: Value) -> Data {
    Some(value).filter(|value| !value.is_nil())
}
