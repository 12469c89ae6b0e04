//! Python's pickle format, protocols 2 to 5, as inert data: a call is recorded and never made.

use super::contents::damaged;
use super::cursor::Cursor;
use super::{Bytes, Fallible};
use std::collections::HashMap;
use std::sync::Arc;

const MAX_INSTRUCTIONS: usize = 10_000_000;

/// An index into [`Pickle::nodes`]. Nodes can refer to each other in cycles.
pub(super) type Id = usize;

pub(super) enum Node {
    Nothing,
    Whole(i64),
    Real(f64),
    Text(String),
    Bytes(Bytes),
    /// A class or function, without its module.
    Global(String),
    /// A list, tuple or set.
    List(Vec<Id>),
    Object(Box<Object>),
    /// A reference to data outside the pickle.
    Persistent(Id),
}

/// A dictionary, or what a call would have returned.
#[derive(Default)]
pub(super) struct Object {
    /// The callable and the tuple of its arguments.
    pub call: Option<(Id, Id)>,
    pub state: Option<Id>,
    /// Keys and values in turn.
    pub items: Vec<Id>,
    pub appended: Vec<Id>,
}

pub(super) struct Pickle {
    pub nodes: Vec<Node>,
    pub root: Id,
}

impl Pickle {
    /// Reads one pickle and leaves `cursor` after it.
    pub fn parse(cursor: &mut Cursor) -> Fallible<Self> {
        let mut machine = Machine::default();
        for _ in 0..MAX_INSTRUCTIONS {
            match cursor.take(1)?[0] {
                b'.' => return Ok(Self { root: machine.pop()?, nodes: machine.nodes }),
                opcode => machine.step(opcode, cursor)?,
            }
        }
        Err("it holds over ten million Python objects; save the masks alone, as arrays".into())
    }

    /// The elements of a list, and none of anything else.
    pub fn list(&self, id: Id) -> &[Id] {
        if let Node::List(list) = &self.nodes[id] { list } else { &[] }
    }

    pub fn object(&self, id: Id) -> Option<&Object> {
        if let Node::Object(object) = &self.nodes[id] { Some(object) } else { None }
    }

    /// Text or the name of a global. Python 2 wrote its text as bytes.
    pub fn text(&self, id: Id) -> Option<&str> {
        match &self.nodes[id] {
            Node::Text(text) | Node::Global(text) => Some(text),
            Node::Bytes(bytes) if bytes.len() < 1000 => str::from_utf8(bytes).ok(),
            _ => None,
        }
    }

    pub fn size(&self, id: Id) -> Option<usize> {
        if let Node::Whole(number) = self.nodes[id] { number.try_into().ok() } else { None }
    }

    /// A shape or its strides.
    pub fn sizes(&self, id: Id) -> Option<Vec<usize>> {
        let Node::List(list) = &self.nodes[id] else { return None };
        list.iter().take(super::array::MAX_AXES + 1).map(|&id| self.size(id)).collect()
    }

    /// The name and the arguments of the call that made an object.
    pub fn call(&self, id: Id) -> Option<(&str, &[Id])> {
        let (callable, arguments) = self.object(id)?.call?;
        Some((self.text(callable)?, self.list(arguments)))
    }
}

#[derive(Default)]
struct Machine {
    nodes: Vec<Node>,
    stack: Vec<Id>,
    marks: Vec<usize>,
    memo: HashMap<usize, Id>,
}

fn unbalanced() -> String {
    damaged("its pickle refers to a value that is not there")
}

fn text(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).into_owned()
}

/// Little-endian two's complement. Longer numbers, such as a generator's state, are not needed.
fn whole(bytes: &[u8]) -> Node {
    let mut word = [if bytes.last().is_some_and(|&byte| byte >= 128) { 0xff } else { 0 }; 8];
    let Some(low) = word.get_mut(..bytes.len()) else { return Node::Nothing };
    low.copy_from_slice(bytes);
    Node::Whole(i64::from_le_bytes(word))
}

impl Machine {
    fn pop(&mut self) -> Fallible<Id> {
        Ok(self.stack.pop().ok_or_else(unbalanced)?)
    }

    fn top(&self) -> Fallible<Id> {
        Ok(*self.stack.last().ok_or_else(unbalanced)?)
    }

    fn pop_several(&mut self, count: usize) -> Fallible<Vec<Id>> {
        Ok(self.stack.split_off(self.stack.len().checked_sub(count).ok_or_else(unbalanced)?))
    }

    fn pop_to_mark(&mut self) -> Fallible<Vec<Id>> {
        let mark = self.marks.pop().and_then(|mark| self.stack.len().checked_sub(mark));
        self.pop_several(mark.ok_or_else(unbalanced)?)
    }

    /// Runs one instruction. The opcodes are those of Python's `pickletools`.
    fn step(&mut self, opcode: u8, cursor: &mut Cursor) -> Fallible<()> {
        match opcode {
            0x80 => drop(cursor.take(1)?), // PROTO
            0x95 => drop(cursor.take(8)?), // FRAME
            0x98 => {}                     // READONLY_BUFFER
            b'(' => self.marks.push(self.stack.len()),
            b'0' => drop(self.pop()?),
            b'1' => drop(self.pop_to_mark()?),
            b'2' => self.stack.push(self.top()?),
            b'q' | b'r' | 0x94 => {
                // BINPUT, LONG_BINPUT, MEMOIZE
                let slot = match opcode {
                    0x94 => self.memo.len(),
                    _ => cursor.number(if opcode == b'q' { 1 } else { 4 })?,
                };
                self.memo.insert(slot, self.top()?);
            }
            b'h' | b'j' => {
                // BINGET, LONG_BINGET
                let slot = cursor.number(if opcode == b'h' { 1 } else { 4 })?;
                self.stack.push(*self.memo.get(&slot).ok_or_else(unbalanced)?);
            }
            b'a' | b'b' | b'e' | b's' | b'u' | 0x90 => self.fill(opcode)?,
            _ => {
                let node = self.make(opcode, cursor)?;
                self.stack.push(self.nodes.len());
                self.nodes.push(node);
            }
        }
        Ok(())
    }

    /// APPEND, BUILD, APPENDS, SETITEM, SETITEMS and ADDITEMS.
    fn fill(&mut self, opcode: u8) -> Fallible<()> {
        let values = match opcode {
            b'a' | b'b' => self.pop_several(1)?,
            b's' => self.pop_several(2)?,
            _ => self.pop_to_mark()?,
        };
        let target = self.top()?;
        match (&mut self.nodes[target], opcode) {
            (Node::Object(object), b'b') => object.state = Some(values[0]),
            (Node::Object(object), b's' | b'u') => object.items.extend(values),
            (Node::Object(object), _) => object.appended.extend(values),
            (Node::List(list), b'a' | b'e' | 0x90) => list.extend(values),
            _ => return Err(unbalanced().into()),
        }
        Ok(())
    }

    /// The instructions that make a new value.
    fn make(&mut self, opcode: u8, cursor: &mut Cursor) -> Fallible<Node> {
        let bytes = |bytes: &[u8]| Node::Bytes(Arc::new(bytes.to_vec()));
        Ok(match opcode {
            b'N' => Node::Nothing,
            0x88 | 0x89 => Node::Whole((opcode == 0x88).into()), // NEWTRUE, NEWFALSE
            b'K' => Node::Whole(cursor.number(1)? as i64),
            b'M' => Node::Whole(cursor.number(2)? as i64),
            b'J' => whole(cursor.take(4)?),
            0x8a => whole(cursor.counted(1)?),
            0x8b => whole(cursor.counted(4)?),
            b'I' => text(cursor.line()?).parse().map_or(Node::Nothing, Node::Whole),
            b'G' => Node::Real(f64::from_be_bytes(cursor.take(8)?.try_into()?)),
            0x8c => Node::Text(text(cursor.counted(1)?)),
            b'X' => Node::Text(text(cursor.counted(4)?)),
            0x8d => Node::Text(text(cursor.counted(8)?)),
            b'C' | b'U' => bytes(cursor.counted(1)?),
            b'B' | b'T' => bytes(cursor.counted(4)?),
            0x8e | 0x96 => bytes(cursor.counted(8)?),
            b')' | b']' | 0x8f => Node::List(Vec::new()),
            b't' | b'l' | 0x91 => Node::List(self.pop_to_mark()?),
            0x85..=0x87 => Node::List(self.pop_several(usize::from(opcode - 0x84))?),
            b'}' => Node::Object(Box::default()),
            b'c' => {
                cursor.line()?;
                Node::Global(text(cursor.line()?))
            }
            0x93 => {
                // STACK_GLOBAL
                let name = self.pop_several(2)?[1];
                let Node::Text(name) = &self.nodes[name] else { return Err(unbalanced().into()) };
                Node::Global(name.chars().take(64).collect())
            }
            b'R' | 0x81 | 0x92 => {
                // REDUCE, NEWOBJ, NEWOBJ_EX
                let call = self.pop_several(if opcode == 0x92 { 3 } else { 2 })?;
                Node::Object(Box::new(Object {
                    call: Some((call[0], call[1])),
                    ..Object::default()
                }))
            }
            b'Q' => Node::Persistent(self.pop()?),
            _ => return Err(damaged(format!("{opcode:#04x} is no pickle instruction")).into()),
        })
    }
}
