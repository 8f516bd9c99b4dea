//! The Code attribute (JVMS 4.7.3) and its debugging tables.

use super::reader::Table;
use super::{Attribute, Attributes, Bci, ClassFile, PoolIndex, Reader};

#[derive(Clone, Copy)]
pub struct Code<'a> {
    pub max_stack: u16,
    pub max_locals: u16,
    /// From 1 to 65,535 bytes.
    pub bytecode: &'a [u8],
    handlers: Table<'a, 4>,
    attributes: Attributes<'a>,
}

/// The parser has checked that the positions lie within the code; the verifier, that instructions start there.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ExceptionHandler {
    pub start: Bci,
    /// Exclusive.
    pub end: Bci,
    pub handler: Bci,
    /// `None` catches everything.
    pub catch_type: Option<PoolIndex>,
}

impl ExceptionHandler {
    pub fn covers(&self, bci: Bci) -> bool {
        (self.start..self.end).contains(&bci)
    }
}

/// An entry of the LocalVariableTable.
#[derive(Clone, Copy)]
pub struct LocalVariable<'a> {
    pub start: Bci,
    pub length: u16,
    pub name: &'a [u8],
    pub descriptor: &'a [u8],
    pub slot: u16,
}

impl LocalVariable<'_> {
    pub fn covers(&self, bci: Bci) -> bool {
        bci.0.checked_sub(self.start.0).is_some_and(|distance| distance < self.length)
    }
}

impl<'a> Code<'a> {
    pub(super) fn read(class: &'a ClassFile, mut body: Reader<'a>) -> Option<Self> {
        let (max_stack, max_locals, length) = (body.u16()?, body.u16()?, body.u32()?);
        let (bytecode, handlers) = (body.take(length as usize)?, body.table()?);
        Some(Code { max_stack, max_locals, bytecode, handlers, attributes: class.attributes_at(body) })
    }

    /// In the order in which they are tried.
    pub fn exception_table(&self) -> impl ExactSizeIterator<Item = ExceptionHandler> + Clone + use<'a> {
        self.handlers.iter().map(|[start, end, handler, catch_type]| ExceptionHandler {
            start: Bci(start),
            end: Bci(end),
            handler: Bci(handler),
            catch_type: PoolIndex::nonzero(catch_type),
        })
    }

    /// The attribute's body, unchecked.
    pub fn stack_map_table(&self) -> Option<&'a [u8]> {
        self.attributes.get(Attribute::StackMapTable)
    }

    /// As on HotSpot, the first entry that starts at `bci` wins, or else the last of those that start nearest before
    /// it.
    pub fn line_number(&self, bci: Bci) -> Option<u16> {
        let mut best: Option<[u16; 2]> = None;
        for [start, line] in self.rows(Attribute::LineNumberTable) {
            if start == bci.0 {
                return Some(line);
            }
            if start < bci.0 && best.is_none_or(|[best_start, _]| start >= best_start) {
                best = Some([start, line]);
            }
        }
        best.map(|[_, line]| line)
    }

    /// The name of the variable in `slot`. The end of its scope counts as inside, as it does for
    /// HotSpot's NullPointerException messages.
    pub fn local_variable_name(&self, slot: u16, bci: Bci) -> Option<&'a [u8]> {
        let [_, _, name, _, _] = self.rows(Attribute::LocalVariableTable).find(|&[start, length, _, _, index]| {
            index == slot && bci.0.checked_sub(start).is_some_and(|distance| distance <= length)
        })?;
        self.attributes.pool.utf8(PoolIndex(name))
    }

    /// The start and length of each variable's scope.
    pub fn local_variable_scopes(&self) -> impl Iterator<Item = (Bci, u16)> + use<'a> {
        self.rows(Attribute::LocalVariableTable).map(|[start, length, _, _, _]| (Bci(start), length))
    }

    /// Where each line begins, and its number.
    pub fn lines(&self) -> impl Iterator<Item = (Bci, u16)> + use<'a> {
        self.rows(Attribute::LineNumberTable).map(|[start, line]| (Bci(start), line))
    }

    pub fn has_local_variables(&self) -> bool {
        self.attributes.get(Attribute::LocalVariableTable).is_some()
    }

    pub fn local_variables(&self) -> impl Iterator<Item = LocalVariable<'a>> + use<'a> {
        let pool = self.attributes.pool;
        self.rows(Attribute::LocalVariableTable).map(move |[start, length, name, descriptor, slot]| {
            let [name, descriptor] = [name, descriptor].map(|index| pool.utf8(PoolIndex(index)).unwrap_or_default());
            LocalVariable { start: Bci(start), length, name, descriptor, slot }
        })
    }

    /// The generic signature of a variable, if it has one.
    pub fn signature_of(&self, variable: LocalVariable) -> Option<&'a [u8]> {
        let is_meant = |row: &[u16; 5]| [row[0], row[1], row[4]] == [variable.start.0, variable.length, variable.slot];
        self.attributes.pool.utf8(PoolIndex(self.rows(Attribute::LocalVariableTypeTable).find(is_meant)?[3]))
    }

    /// A debugging table may be spread over several attributes.
    fn rows<const N: usize>(&self, table: Attribute) -> impl Iterator<Item = [u16; N]> + use<'a, N> {
        self.attributes.all(table).flat_map(|body| Table::of(Some(body)).iter())
    }
}
