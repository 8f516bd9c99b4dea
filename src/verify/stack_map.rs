//! Reads the StackMapTable attribute (JVMS 4.7.4).

use std::ops::Range;

use super::Hierarchy;
use super::error::{Fault, Result, require};
use super::frame::{self, FrameView};
use super::method::{Marks, MethodVerifier};
use super::types::Type;
use crate::classfile::{Bci, PoolIndex, Reader};

struct Entry {
    bci: Bci,
    locals: Range<usize>,
    stack: Range<usize>,
    this_uninitialized: bool,
}

/// The declared frames, in the order of their positions. Neighbours share the slots of their locals where they can.
#[derive(Default)]
pub(super) struct StackMap {
    entries: Vec<Entry>,
    locals: Vec<Type>,
    stacks: Vec<Type>,
}

impl StackMap {
    /// The verifier's frame must be the one on entry to the method.
    pub fn read<H: Hierarchy>(verifier: &mut MethodVerifier<'_, '_, H>) -> Result<Self> {
        let Some(table) = verifier.code.stack_map_table().filter(|table| !table.is_empty()) else {
            return Ok(Self::default());
        };
        let mut reader = Reader::new(table);
        let count = reader.u16().ok_or_else(truncated)?;
        let mut map = StackMap {
            entries: Vec::with_capacity(table.len().min(count.into())),
            locals: Vec::with_capacity(verifier.frame.locals.len() + table.len()),
            stacks: Vec::new(),
        };
        map.locals.extend(&verifier.frame.locals);
        for _ in 0..count {
            map.read_frame(&mut reader, verifier)?;
        }
        if !reader.rest().is_empty() {
            return Err(malformed("wrong attribute size"));
        }
        verifier.bci = Bci(0);
        Ok(map)
    }

    /// The frame at `position` in the table, if it is the one for `bci`.
    #[inline]
    pub fn frame_if_at(&self, position: usize, bci: Bci) -> Option<FrameView<'_>> {
        self.entries.get(position).filter(|entry| entry.bci == bci).map(|entry| FrameView {
            locals: &self.locals[entry.locals.clone()],
            stack: &self.stacks[entry.stack.clone()],
            this_uninitialized: entry.this_uninitialized,
        })
    }

    pub fn frame_at(&self, bci: Bci) -> Option<FrameView<'_>> {
        self.frame_if_at(self.entries.partition_point(|entry| entry.bci < bci), bci)
    }

    fn read_frame<H: Hierarchy>(
        &mut self,
        reader: &mut Reader<'_>,
        verifier: &mut MethodVerifier<'_, '_, H>,
    ) -> Result<()> {
        let tag = reader.u8().ok_or_else(truncated)?;
        let delta = match tag {
            0..=127 => u16::from(tag % 64),
            128..=246 => return Err(malformed("reserved frame type")),
            247.. => reader.u16().ok_or_else(truncated)?,
        };
        let previous = self.entries.last();
        let position = previous.map_or(0, |entry| entry.bci.as_usize() + 1) + usize::from(delta);
        let mut locals = previous.map_or(0..self.locals.len(), |entry| entry.locals.clone());
        let (locals_before, stack_start) = (self.locals.len(), self.stacks.len());
        match tag {
            64..=127 | 247 => read_types(reader, 1, &mut self.stacks, verifier)?,
            248..=250 => {
                for _ in tag..251 {
                    locals.end -= match self.locals[locals.clone()] {
                        [] => return Err(malformed("bad chop")),
                        [.., Type::Long | Type::Double, _] => 2,
                        _ => 1,
                    };
                }
            }
            252..=254 => {
                if locals.end != self.locals.len() {
                    self.locals.extend_from_within(locals);
                    locals = locals_before..self.locals.len();
                }
                read_types(reader, (tag - 251).into(), &mut self.locals, verifier)?;
                locals.end = self.locals.len();
            }
            255 => {
                for slots in [&mut self.locals, &mut self.stacks] {
                    let count = reader.u16().ok_or_else(truncated)?;
                    read_types(reader, count, slots, verifier)?;
                }
                locals = locals_before..self.locals.len();
            }
            _ => {}
        }
        let stack = stack_start..self.stacks.len();
        if locals.len() > verifier.code.max_locals.into() || stack.len() > verifier.code.max_stack.into() {
            return Err(malformed("frame exceeds max_locals or max_stack"));
        }
        let is_instruction = position < verifier.code.bytecode.len() && verifier.is_marked(position, Marks::BOUNDARY);
        require!(is_instruction, "StackMapTable error: bad offset {position}");
        verifier.bci = Bci(position as u16);
        verifier.classes.budget.keep(self.locals.len() - locals_before + stack.len())?;
        verifier.classes.budget.spend(locals.len())?;
        let this_uninitialized = self.locals[locals.clone()].contains(&Type::UninitializedThis)
            || self.stacks[stack.clone()].contains(&Type::UninitializedThis);
        self.entries.push(Entry { bci: verifier.bci, locals, stack, this_uninitialized });
        Ok(())
    }
}

fn read_types<H: Hierarchy>(
    reader: &mut Reader<'_>,
    count: u16,
    slots: &mut Vec<Type>,
    verifier: &mut MethodVerifier<'_, '_, H>,
) -> Result<()> {
    for _ in 0..count {
        let value = match reader.u8().ok_or_else(truncated)? {
            0 => Type::Top,
            1 => Type::Int,
            2 => Type::Float,
            3 => Type::Double,
            4 => Type::Long,
            5 => Type::Null,
            6 => Type::UninitializedThis,
            7 => {
                let index = PoolIndex(reader.u16().ok_or_else(truncated)?);
                verifier.class.pool().class_name(index).ok_or_else(|| malformed("bad class index"))?;
                verifier.class_constant(index)?
            }
            8 => match reader.u16().ok_or_else(truncated)? {
                origin if verifier.is_marked(origin.into(), Marks::NEW) => Type::Uninitialized(Bci(origin)),
                _ => return Err(malformed("bad offset for Uninitialized")),
            },
            _ => return Err(malformed("bad verification type")),
        };
        frame::append(slots, value);
    }
    Ok(())
}

fn malformed(problem: &str) -> Box<Fault> {
    Fault::malformed(format_args!("StackMapTable format error: {problem}"))
}

fn truncated() -> Box<Fault> {
    malformed("access beyond the end of attribute")
}
