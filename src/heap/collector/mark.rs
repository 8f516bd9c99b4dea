//! The first half of a full collection: finding everything that is alive, classes included.

use super::bitmap::Bitmap;
use super::references::{self, SoftExpiry, Trace};
use super::tracer::{MarkTable, Tracer};
use super::work::Team;
use crate::heap::access::Slot;
use crate::heap::access::cell_table::CellTable;
use crate::heap::{ClassGraph, DependentRoots, Roots, Strength};

/// Marks what is alive, settles references, and clears the cells of what is dead.
pub fn mark(bitmap: &Bitmap, classes: &dyn ClassGraph, roots: &Roots, expiry: SoftExpiry) {
    let mut marking = Marking::of_strongly_reachable(bitmap, classes, roots, expiry);
    references::process(&mut marking);
    marking.unreached.iter().for_each(|dead| dead.roots.update(|_| 0));
    let mut table = CellTable::lock();
    let dead = Vec::from_iter(table.all().filter(|(cell, _)| !marking.is_alive(cell.load())));
    dead.into_iter().for_each(|(cell, _)| table.clear(cell));
}

/// Marks what is strongly reachable, and changes nothing else.
pub fn mark_strongly_reachable(bitmap: &Bitmap, classes: &dyn ClassGraph, roots: &Roots) {
    Marking::of_strongly_reachable(bitmap, classes, roots, SoftExpiry::ALL);
}

struct Marking<'m> {
    team: Team<Tracer<&'m Bitmap>>,
    classes: &'m dyn ClassGraph,
    /// The dependent roots whose owners have not been found alive so far.
    unreached: Vec<&'m DependentRoots>,
}

impl<'m> Marking<'m> {
    fn of_strongly_reachable(
        bitmap: &'m Bitmap,
        classes: &'m dyn ClassGraph,
        roots: &'m Roots,
        expiry: SoftExpiry,
    ) -> Marking<'m> {
        let mut leader = Tracer::new(bitmap, expiry);
        leader.reach_roots(roots);
        for (cell, _) in CellTable::lock().all().filter(|&(_, strength)| strength == Strength::Strong) {
            leader.reach_cell(cell);
        }
        classes.trace_permanent_classes(&mut |cell| leader.reach_cell(cell));
        let team = Team::new(leader, usize::MAX);
        let mut marking = Marking { team, classes, unreached: roots.dependent.iter().collect() };
        marking.complete();
        marking
    }

    fn trace_dependent_roots(&mut self) {
        let leader = self.team.leader();
        let bitmap = leader.marks;
        for reached in self.unreached.extract_if(.., |dependent| bitmap.is_marked(dependent.owner.get())) {
            leader.reach_roots(&reached.roots);
        }
    }
}

impl Trace for Marking<'_> {
    fn take_discovered(&mut self) -> Vec<usize> {
        self.team.workers.iter_mut().flat_map(|worker| std::mem::take(&mut worker.discovered)).collect()
    }

    fn is_alive(&self, address: usize) -> bool {
        !self.team.workers[0].marks.may_die(address)
    }

    fn keep(&mut self, slot: Slot) {
        self.team.leader().reach::<false>(slot.load());
    }

    fn complete(&mut self) {
        loop {
            self.team.drain();
            let mut found = Vec::new();
            for worker in &mut self.team.workers {
                worker.trace_classes(self.classes);
                found.append(&mut worker.tasks);
            }
            self.team.leader().tasks = found;
            self.trace_dependent_roots();
            if self.team.leader().tasks.is_empty() {
                return;
            }
        }
    }
}
