//! Text, actions and blocks.

use super::{Data, Executor};
use crate::error::{Result, bail};
use crate::syntax::{Block, BlockKind, Node, Source};
use crate::{IntType, Value, format, limits};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Flow {
    Onward,
    Break,
    Continue,
}

type Turns = Box<dyn Iterator<Item = (Value, Value)>>;

impl Executor<'_> {
    pub(super) fn walk(
        &mut self,
        nodes: &[Node],
        source: &Source,
        dot: &Data,
        out: &mut Vec<u8>,
    ) -> Result<Flow> {
        for node in nodes {
            match node {
                Node::Text(span) => {
                    write(out, &source.text[span.range()]).map_err(|error| error.at(*span))?
                }
                Node::Action(pipeline) => {
                    let written = match self.pipeline(pipeline, dot)? {
                        _ if !pipeline.variables.is_empty() => Ok(()),
                        None => write(out, b"<no value>"),
                        Some(Value::Str(text)) => write(out, &text),
                        Some(Value::Object(object)) if let Some(text) = object.action_text() => {
                            write(out, text.as_bytes())
                        }
                        Some(value) => format::display(&value).and_then(|text| write(out, &text)),
                    };
                    written.map_err(|error| error.at(pipeline.span))?;
                }
                Node::Block(block) => {
                    let flow =
                        self.block(block, source, dot, out).map_err(|error| error.at(block.subject.span))?;
                    if flow != Flow::Onward {
                        return Ok(flow);
                    }
                }
                Node::Call { name, argument, span } => {
                    let template = self.find(name).map_err(|error| error.at(*span))?;
                    let data = argument.as_ref().map(|pipeline| self.pipeline(pipeline, dot)).transpose()?;
                    self.run(&template, data.flatten(), out).map_err(|error| error.at(*span))?;
                }
                Node::Break => return Ok(Flow::Break),
                Node::Continue => return Ok(Flow::Continue),
            }
        }
        Ok(Flow::Onward)
    }

    fn block(&mut self, block: &Block, source: &Source, dot: &Data, out: &mut Vec<u8>) -> Result<Flow> {
        let _level = limits::descend()?;
        let scope = self.variables.len();
        let subject = self.pipeline(&block.subject, dot)?;
        let holds = subject.as_ref().is_some_and(Value::is_true);
        let flow = match block.kind {
            BlockKind::If if holds => self.walk(&block.body, source, dot, out)?,
            BlockKind::With if holds => self.walk(&block.body, source, &subject, out)?,
            BlockKind::If | BlockKind::With => self.walk(&block.otherwise, source, dot, out)?,
            BlockKind::Range => {
                let turns = turns(subject.unwrap_or_default(), block.subject.variables.len())?;
                let ran = self.repeat(block, turns, source, out)?;
                // A `break` in the `else` ends this loop, but a `continue` there belongs to the one outside.
                let continues = !ran && self.walk(&block.otherwise, source, dot, out)? == Flow::Continue;
                if continues { Flow::Continue } else { Flow::Onward }
            }
        };
        self.variables.truncate(scope);
        Ok(flow)
    }

    /// Returns whether the body ran at all.
    fn repeat(&mut self, block: &Block, turns: Turns, source: &Source, out: &mut Vec<u8>) -> Result<bool> {
        let scope = self.variables.len();
        let mut ran = false;
        for (key, element) in turns {
            limits::spend(1)?;
            ran = true;
            for (variable, value) in block.subject.variables.iter().rev().zip([&element, &key]) {
                *self.variable(*variable)? = Some(value.clone());
            }
            let flow = self.walk(&block.body, source, &Some(element), out)?;
            self.variables.truncate(scope);
            if flow == Flow::Break {
                break;
            }
        }
        Ok(ran)
    }
}

fn turns(subject: Value, variables: usize) -> Result<Turns> {
    if let Some(list) = subject.as_list() {
        return Ok(Box::new(
            (0..list.len()).map(move |index| (Value::Int(index as i64, IntType::Int), list[index].clone())),
        ));
    }
    Ok(match subject {
        Value::Nil => Box::new(std::iter::empty()),
        Value::Map(map) => {
            limits::spend_list(map.entries().len())?;
            Box::new(map.snapshot().into_iter().map(|(key, value)| (key.into(), value)))
        }
        Value::Int(..) if variables > 1 => {
            bail!("can't use an integer to iterate over more than one variable")
        }
        Value::Int(count, kind) => Box::new((0..count).map(move |turn| (Value::Nil, Value::Int(turn, kind)))),
        other => bail!("range can't iterate over a value of type {}", other.type_name()),
    })
}

fn write(out: &mut Vec<u8>, text: &[u8]) -> Result<()> {
    limits::check_text(out.len() + text.len())?;
    out.extend_from_slice(text);
    // `render` releases it.
    limits::hold(text.len());
    limits::spend_text(text.len())
}
