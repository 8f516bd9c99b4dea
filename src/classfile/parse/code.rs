//! Checks the Code attribute (JVMS 4.7.3), except for its instructions and stack maps: those are the verifier's.

use smallvec::SmallVec;

use super::attributes::Seen;
use super::{OrTruncated, Parser, Result, require};
use crate::classfile::attributes::skip_attributes;
use crate::classfile::{Attribute, BasicType, PoolIndex, Reader, descriptor, mutf8};

/// What tells local variables apart: start, length, name and slot.
type Variables = SmallVec<[[u16; 4]; 16]>;

#[derive(Clone, Copy)]
struct Bounds {
    code_length: u16,
    max_locals: u16,
}

impl<'a> Parser<'a> {
    pub(super) fn check_code(&self, body: &'a [u8], argument_slots: usize) -> Result<()> {
        require!(self, !self.has_early_code_layout, "Unsupported layout of code before version 45.3");
        let reader = &mut Reader::new(body);
        let (_max_stack, max_locals) = (reader.u16().or_truncated()?, reader.u16().or_truncated()?);
        let length = reader.u32().or_truncated()?;
        require!(self, (1..=0xffff).contains(&length), "Invalid method Code length {length}");
        require!(self, argument_slots <= max_locals.into(), "Arguments can't fit into locals");
        let code_length = length as u16;
        reader.take(code_length.into()).or_truncated()?;

        for [start, end, handler, catch_type] in reader.table().or_truncated()?.iter() {
            require!(self, start < end && end <= code_length, "Illegal exception table range");
            require!(self, handler < code_length, "Illegal exception table handler");
            if let Some(class) = PoolIndex::nonzero(catch_type) {
                self.class_name(class, "catch type")?;
            }
        }

        if self.strict {
            self.check_code_attributes(reader, Bounds { code_length, max_locals })?;
        } else {
            skip_attributes(reader).or_truncated()?;
        }
        self.check_length(Attribute::Code, reader.rest().is_empty())
    }

    fn check_code_attributes(&self, reader: &mut Reader<'a>, bounds: Bounds) -> Result<()> {
        let mut seen = Seen::default();
        let (mut variables, mut generic_variables) = (Variables::new(), Variables::new());
        self.attributes(reader, |attribute, body| match attribute {
            Attribute::LineNumberTable => {
                let in_code = self.sole_table(attribute, body)?.iter().all(|[start, _line]| start < bounds.code_length);
                require!(self, in_code, "Invalid pc in LineNumberTable");
                Ok(())
            }
            Attribute::LocalVariableTable => self.check_variables(attribute, body, bounds, &mut variables),
            Attribute::LocalVariableTypeTable => self.check_variables(attribute, body, bounds, &mut generic_variables),
            Attribute::StackMapTable => self.once(attribute, &mut seen),
            _ => Ok(()),
        })?;
        if self.major < 49 || variables.is_empty() {
            return Ok(());
        }
        let name = |[_, _, name, _]: [u16; 4]| mutf8::to_string(self.pool.utf8(PoolIndex(name)).unwrap_or_default());
        for (table, entries) in
            [("LocalVariableTable", &mut variables), ("LocalVariableTypeTable", &mut generic_variables)]
        {
            entries.sort_unstable();
            for pair in entries.windows(2) {
                require!(self, pair[0] != pair[1], "Duplicated {table} attribute entry '{}'", name(pair[0]));
            }
        }
        for variable in generic_variables {
            let is_known = variables.binary_search(&variable).is_ok();
            require!(self, is_known, "LVTT entry for '{}' does not match any LVT entry", name(variable));
        }
        Ok(())
    }

    fn check_variables(&self, table: Attribute, body: &'a [u8], bounds: Bounds, found: &mut Variables) -> Result<()> {
        for [start, length, name_index, type_index, slot] in self.sole_table(table, body)?.iter() {
            require!(self, start < bounds.code_length, "Invalid pc {start} in {table:?}");
            require!(self, length <= bounds.code_length - start, "Invalid length {length} in {table:?}");
            let name = self.utf8(PoolIndex(name_index), "local variable name")?;
            let text = self.utf8(PoolIndex(type_index), "local variable signature")?;
            let slots = if table == Attribute::LocalVariableTable {
                self.check_field_text(name, text)?;
                BasicType::of(text).slots()
            } else {
                require!(self, descriptor::is_field_name(name), "Illegal field name \"{}\"", mutf8::to_string(name));
                1
            };
            require!(self, usize::from(slot) + slots <= bounds.max_locals.into(), "Invalid index {slot} in {table:?}");
            found.push([start, length, name_index, slot]);
        }
        Ok(())
    }
}
