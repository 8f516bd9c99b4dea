//! What a collection does with references, cells, large graphs and a full heap.

use super::isolated;
use super::world::{Form, NODE_FIELDS, World, id_of};
use crate::heap::ReferenceStrength::{Final, Phantom, Soft, Weak};
use crate::heap::{self, Cause, Depth, Ref, RootCell, Shape, Strength, pending};

/// The identities of the references that the collector has handed over since the last call.
pub fn take_pending() -> Vec<u32> {
    let first = Some(pending::take()).filter(|&address| address != 0).map(Ref::at);
    let chain =
        Vec::from_iter(std::iter::successors(first, |reference| reference.reference_at(Shape::REFERENCE_DISCOVERED)));
    chain.iter().for_each(|reference| reference.set_reference_at(Shape::REFERENCE_DISCOVERED, None));
    let mut identities = Vec::from_iter(chain.into_iter().map(id_of));
    identities.sort_unstable();
    identities
}

#[test]
fn references_give_way_from_the_strongest_to_the_weakest() {
    isolated(|| {
        let world = World::with_heap_of(64, 4);
        let referent = world.make(Form::Node, 9);
        for (root, strength) in [Soft, Weak, Final, Phantom].into_iter().enumerate() {
            let reference = world.make(Form::Reference(strength), root as u32);
            reference.set_reference_at(Shape::REFERENT, Some(referent));
            world.set_root(root, Some(reference));
        }
        let referents = || [0, 1, 2, 3].map(|root| world.root(root).unwrap().reference_at(Shape::REFERENT).map(id_of));
        for depth in [Depth::Young, Depth::Full] {
            world.collect(depth);
            assert_eq!((referents(), take_pending()), ([Some(9); 4], vec![]));
        }
        world.collect(Depth::Exhaustive);
        assert_eq!((referents(), take_pending()), ([None, None, Some(9), Some(9)], vec![0, 1, 2]));
        // The finalizer has run.
        world.root(2).unwrap().set_reference_at(Shape::REFERENT, None);
        world.collect(Depth::Full);
        assert_eq!((referents(), take_pending()), ([None; 4], vec![3]));
    });
}

#[test]
fn a_soft_reference_lasts_while_it_is_used() {
    isolated(|| {
        let world =
            World::new(heap::Config { max_size: Some(64 << 20), soft_lifetime: Some(0), ..Default::default() }, 2);
        for root in 0..2 {
            world.set_root(root, Some(world.make(Form::Reference(Soft), 0)));
            world.root(root).unwrap().set_reference_at(Shape::REFERENT, Some(world.make(Form::Node, 9)));
        }
        std::thread::sleep(std::time::Duration::from_millis(2));
        // SAFETY: it is a soft reference.
        unsafe { world.root(1).unwrap().write(Shape::SOFT_TIMESTAMP, heap::advance_soft_clock()) };
        world.collect(Depth::Full);
        assert_eq!(
            [0, 1].map(|root| world.root(root).unwrap().reference_at(Shape::REFERENT).map(id_of)),
            [None, Some(9)]
        );
    });
}

#[test]
fn each_strength_of_cell_lasts_as_long_as_it_should() {
    isolated(|| {
        let world = World::with_heap_of(64, 0);
        let cells = [Strength::Strong, Strength::Owned, Strength::Weak]
            .map(|strength| RootCell::new(Some(world.make(Form::Node, 7)), strength));
        let held = || cells.each_ref().map(|cell| cell.load() != 0 && id_of(Ref::at(cell.load())) == 7);
        world.collect(Depth::Young);
        assert_eq!(held(), [true, true, false]);
        world.collect(Depth::Full);
        assert_eq!(held(), [true, false, false]);
    });
}

#[test]
fn the_weak_set_follows_the_living_and_forgets_the_dead() {
    isolated(|| {
        let world = World::with_heap_of(64, 3);
        for root in 0..3 {
            world.set_root(root, Some(world.make(Form::Node, root as u32)));
            heap::WeakSet::interned().insert(root as u32, world.root(root).unwrap());
        }
        // SAFETY: each result is compared at once.
        let find = |hash: usize| unsafe { heap::WeakSet::interned().find(hash as u32, |_| true) };
        for (root, depth) in [Depth::Young, Depth::Full, Depth::Packing].into_iter().enumerate() {
            world.set_root(root, None);
            world.collect(depth);
            assert_eq!([0, 1, 2].map(find), [0, 1, 2].map(|root| world.root(root)));
        }
    });
}

#[test]
fn several_workers_move_a_large_shared_graph_once() {
    const NODES: usize = 600_000;
    isolated(|| {
        let tuning = heap::Tuning { pause_goal: Some(std::time::Duration::from_secs(1)), ..Default::default() };
        let config =
            heap::Config { max_size: Some(512 << 20), initial_size: Some(256 << 20), tuning, ..Default::default() };
        let world = World::new(config, 1);
        world.set_root(0, Some(world.make(Form::Objects(NODES as u32), 0)));
        let node = |index: usize| world.root(0).unwrap().element(index);
        for index in 0..NODES {
            let made = world.make(Form::Node, index as u32);
            made.set_reference_at(NODE_FIELDS[0], node(index / 4 * 2));
            world.root(0).unwrap().set_element(index, Some(made));
        }
        let check = |step| {
            for index in (2..NODES).step_by(step) {
                assert_eq!(id_of(node(index).unwrap()), index as u32);
                assert_eq!(node(index).unwrap().reference_at(NODE_FIELDS[0]), node(index / 4 * 2));
            }
        };
        assert_eq!(world.collect(Depth::Young), Depth::Young);
        check(1);
        world.collect(Depth::Full);
        (1..NODES).step_by(8).for_each(|index| world.root(0).unwrap().set_element(index, None));
        world.collect(Depth::Full);
        check(2);
        assert_eq!(heap::statistics().used, 16 + 4 * NODES + 24 * (NODES - NODES / 8));
    });
}

#[test]
fn a_heap_fills_nearly_to_its_limit_and_is_whole_again_afterwards() {
    isolated(|| {
        let world = World::with_heap_of(32, 1);
        let mut count = 0;
        while let Some(link) = world.try_make(Form::Wide, 0) {
            link.set_reference_at(NODE_FIELDS[0], world.root(0));
            world.set_root(0, Some(link));
            count += 1;
        }
        assert!(count > 31 * 1024, "{count} KB fit in 32 MB");
        world.set_root(0, None);
        heap::concede_exhaustion();
        assert!(world.try_make(Form::Bytes(31 << 20), 0).is_some());
    });
}

#[test]
fn arrays_of_any_size_fill_the_heap() {
    const HEAP_SIZE: usize = 32 << 20;
    isolated(|| {
        let world = World::with_heap_of(HEAP_SIZE >> 20, 2000);
        let mixed = [140, 30, 90, 600, 66];
        for kilobytes in [&[20][..], &[53], &[66], &[86], &[128], &[200], &[256], &[513], &[1024], &mixed] {
            let mut held = 0;
            for (root, length) in kilobytes.iter().map(|size| size << 10).cycle().enumerate() {
                let Some(array) = world.try_make(Form::Bytes(length), root as u32) else { break };
                world.set_root(root, Some(array));
                held += length as usize;
            }
            assert!(held > HEAP_SIZE / 10 * 9, "arrays of {kilobytes:?} KB came to {} MB", held >> 20);
            for root in 0..world.roots.len() {
                assert!(world.root(root).is_none_or(|array| id_of(array) == root as u32));
                world.set_root(root, None);
            }
            heap::concede_exhaustion();
        }
    });
}

#[test]
fn scattered_large_arrays_make_way_around_a_pinned_one() {
    isolated(|| {
        let world = World::with_heap_of(32, 100);
        for root in 0..100 {
            world.set_root(root, Some(world.make(Form::Bytes(200 << 10), root as u32)));
        }
        (0..100).filter(|root| root % 8 != 0).for_each(|root| world.set_root(root, None));
        let pinned = world.root(8).unwrap();
        heap::pin(pinned);
        assert!(world.try_make(Form::Bytes(24 << 20), 0).is_some());
        assert_eq!(world.root(8), Some(pinned));
        assert!((0..100).step_by(8).all(|root| id_of(world.root(root).unwrap()) == root as u32));
    });
}

#[test]
fn a_store_deep_into_a_packed_array_is_remembered() {
    const LENGTH: usize = 3_000_000;
    isolated(|| {
        let world = World::with_heap_of(64, 2);
        world.set_root(0, Some(world.make(Form::Node, 0)));
        world.set_root(1, Some(world.make(Form::Objects(LENGTH as u32), 0)));
        world.collect(Depth::Packing);
        let indices = || (0..LENGTH).step_by(99_991).chain([LENGTH - 1]);
        for index in indices() {
            let node = world.make(Form::Node, index as u32);
            world.root(1).unwrap().set_element(index, Some(node));
        }
        assert_eq!(world.collect(Depth::Young), Depth::Young);
        assert!(indices().all(|index| id_of(world.root(1).unwrap().element(index).unwrap()) == index as u32));
    });
}

#[test]
fn an_explicit_collection_gives_memory_back() {
    let resident_megabytes = || {
        let status = std::fs::read_to_string("/proc/self/status").unwrap();
        let line = status.lines().find_map(|line| line.strip_prefix("VmRSS:")).unwrap();
        line.split_whitespace().next().unwrap().parse::<usize>().unwrap() >> 10
    };
    isolated(|| {
        let world = World::with_heap_of(256, 1);
        world.set_root(0, Some(world.make(Form::Bytes(100 << 20), 0)));
        world.root(0).unwrap().set_elements(0, &vec![1u8; 100 << 20]);
        let full = resident_megabytes();
        world.set_root(0, None);
        // SAFETY: the test has one thread, and holds no reference.
        unsafe { heap::collect(&world, Depth::Full, Cause::Explicit) };
        assert!(resident_megabytes() + 90 < full);
    });
}
