//! Which local variables a debugger can see at each instruction. They count as live, so both engines keep them.
//!
//! A variable is visible if every path has given it a value of one kind, and it is a parameter or in scope. Nothing
//! verifies the table of scopes, so the kinds come from a forward pass over the code. A method without that table shows
//! all its locals, except in the JDK, whose speed matters more than its nameless variables.

use std::collections::{BTreeMap, BTreeSet};

use super::translate::parameter_registers;
use super::{LiveSet, Pc, Register, RegisterCode, argument_kinds};

pub(super) struct Visible {
    /// Each set holds from its position until the next one.
    changes: Box<[(Pc, LiveSet)]>,
}

/// The locals that have a value where each basic block begins.
fn assigned_at_leaders(code: &RegisterCode, leaders: &[bool]) -> BTreeMap<Pc, LiveSet> {
    let mut on_entry = LiveSet::new(code.register_count());
    for (position, kind) in argument_kinds(code.method().descriptor(), !code.method().is_static()).enumerate() {
        on_entry.set(Register(position as u16), Some(kind));
    }
    let (mut known, mut pending) = (BTreeMap::from([(Pc(0), on_entry)]), BTreeSet::from([Pc(0)]));
    while let Some(mut pc) = pending.pop_first() {
        let mut assigned = known[&pc].clone();
        let mut arrive = |target: Pc, assigned: &LiveSet| {
            let is_news = known.get_mut(&target).map(|before| before.keep_common(assigned));
            known.entry(target).or_insert_with(|| assigned.clone());
            if is_news != Some(false) {
                pending.insert(target);
            }
        };
        loop {
            code.handlers_at(pc).iter().for_each(|handler| arrive(handler.target, &assigned));
            apply(code, pc, &mut assigned);
            if leaders[code.next(pc).index()] {
                break;
            }
            pc = code.next(pc);
        }
        code.successors(pc).for_each(|successor| arrive(successor, &assigned));
    }
    known
}

fn apply(code: &RegisterCode, pc: Pc, assigned: &mut LiveSet) {
    if let Some((local, kind)) = code.definition(pc).filter(|(register, _)| register.0 < code.local_count) {
        assigned.set(local, Some(kind));
    }
}

impl Visible {
    pub fn analyze(code: &RegisterCode) -> Visible {
        let (method, leaders) = (code.method(), code.leaders());
        let bytecode = code.owner().method(method).and_then(|info| info.code()).expect("it has been translated");
        let mut scopes = Vec::new();
        for variable in bytecode.local_variables() {
            scopes.extend(code.register_of_slot(variable.slot).map(|register| (register, variable)));
        }
        let shows_all = !bytecode.has_local_variables() && !method.class().is_boot();
        let at_leaders = assigned_at_leaders(code, &leaders);
        let nothing = LiveSet::new(code.register_count());
        let (mut assigned, mut changes) = (nothing.clone(), Vec::<(Pc, LiveSet)>::new());
        for pc in code.positions() {
            if leaders[pc.index()] {
                assigned = at_leaders.get(&pc).unwrap_or(&nothing).clone();
            }
            let mut visible = if shows_all { assigned.clone() } else { nothing.clone() };
            let in_scope = scopes.iter().filter(|(_, variable)| variable.covers(code.origin(pc).bci));
            for register in (0..method.argument_count).map(Register).chain(in_scope.map(|scope| scope.0)) {
                visible.set(register, assigned.kind(register));
            }
            if changes.last().is_none_or(|(_, last)| *last != visible) {
                changes.push((pc, visible));
            }
            apply(code, pc, &mut assigned);
        }
        Visible { changes: changes.into() }
    }

    pub fn at(&self, pc: Pc) -> &LiveSet {
        &self.changes[self.changes.partition_point(|&(start, _)| start <= pc) - 1].1
    }
}

impl RegisterCode {
    /// The register of the local variable that bytecode names by `slot`. None if the code uses no such variable.
    pub fn register_of_slot(&self, slot: u16) -> Option<Register> {
        let register = parameter_registers(self.method()).get(usize::from(slot)).copied().unwrap_or(slot);
        (register < self.local_count).then_some(Register(register))
    }
}
