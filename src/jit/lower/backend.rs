//! Drives Cranelift, and reads what it made.

use cranelift_codegen::control::ControlPlane;
use cranelift_codegen::ir::{self as clif, types};
use cranelift_codegen::isa::OwnedTargetIsa;
use cranelift_codegen::settings::{self, Configurable};
use cranelift_codegen::{Context, Final, FinalizedMachExceptionHandler, MachBufferFinalized};
use cranelift_frontend::{FunctionBuilder, FunctionBuilderContext};
use hashbrown::HashMap;

use super::calls::{JAVA_CONVENTION, passed_type, signature};
use super::guards::DEPARTURE;
use super::homes::{Homes, Set};
use super::null_checks::NULL_TRAP;
use super::tables::Recorder;
use super::{Lowering, Relocation, fusion, scalar_type, unwidened};
use crate::arch::features::Features;
use crate::arch::stubs::{CALL_SIZE, REGISTER_ARGUMENTS, SAVES_REGISTERS};
use crate::code::compiled::{Request, Tables};
use crate::code::{EngineOptions, Kind, argument_kinds, null_traps};
use crate::jit::ir::{Block, Cfg, Graph};

/// The largest frame. The reserve below the stack's limit must have room for one.
const MAX_FRAME_SIZE: u32 = 32 << 10;

/// Code that can run at any address, in any run, once its relocations have been applied.
#[derive(Default)]
pub struct MachineCode<'c> {
    pub bytes: Vec<u8>,
    pub relocations: Vec<Relocation<'c>>,
    /// For each cell, the index of its object constant.
    pub objects: Vec<u32>,
    /// The size of its graph.
    pub nodes: usize,
    pub tables: Tables<'c>,
    /// What the processor must have.
    pub features: Features,
    pub listing: Option<String>,
}

/// The state of one compiler thread, which is reused from method to method.
pub struct Backend {
    isa: OwnedTargetIsa,
    context: Context,
    builder: FunctionBuilderContext,
}

impl Backend {
    pub fn new() -> Result<Backend, String> {
        let mut flags = settings::builder();
        let verifies = EngineOptions::get().check_ir.to_string();
        let choices = [
            ("opt_level", "none"),
            ("enable_verifier", &verifies),
            ("enable_pinned_reg", "true"),
            ("preserve_frame_pointers", "true"),
            ("unwind_info", "false"),
        ];
        choices.iter().try_for_each(|(name, value)| flags.set(name, value)).map_err(|error| error.to_string())?;
        let isa =
            cranelift_native::builder()?.finish(settings::Flags::new(flags)).map_err(|error| error.to_string())?;
        Ok(Backend { isa, context: Context::new(), builder: FunctionBuilderContext::new() })
    }

    /// `objects` are those that get a cell, ascending.
    pub fn compile<'c>(
        &mut self,
        graph: &mut Graph<'c>,
        is_for_loop: bool,
        objects: Vec<u32>,
    ) -> Result<MachineCode<'c>, String> {
        let cfg = Cfg::analyze(graph);
        let homes = Homes::analyze(graph, &cfg).ok_or("too many values are live")?;
        let (root, context) = (graph.positions[0].code.method(), &mut self.context);
        context.clear();
        context.set_disasm(EngineOptions::get().print_assembly);
        let parameters: Vec<Kind> = match is_for_loop {
            true => vec![Kind::Long],
            false => argument_kinds(root.descriptor(), !root.is_static()).take(REGISTER_ARGUMENTS).collect(),
        };
        let parameters = [types::I64].into_iter().chain(parameters.into_iter().map(passed_type));
        context.func.signature = signature(JAVA_CONVENTION, parameters, Kind::of(root.return_type()).map(passed_type));

        let mut b = FunctionBuilder::new(&mut context.func, &mut self.builder);
        let frame = b.create_sized_stack_slot(clif::StackSlotData::new(clif::StackSlotKind::ExplicitSlot, 0, 3));
        let mut blocks = vec![clif::Block::from_u32(0); graph.blocks.len()];
        cfg.order.iter().for_each(|block| blocks[block.index()] = b.create_block());
        let shared: Vec<_> = homes.variable_kinds.iter().map(|&kind| b.declare_var(scalar_type(kind))).collect();
        let mut lowering = Lowering {
            variables: homes.variables.iter().map(|variable| variable.map(|index| shared[index])).collect(),
            block: Block::ENTRY,
            b,
            graph,
            objects: &objects,
            unwidened: unwidened::find(graph, &homes),
            homes,
            blocks,
            values: vec![None; graph.nodes.len()],
            loaded: Set::default(),
            loaded_at: vec![None; graph.blocks.len()],
            young: None,
            young_at: vec![None; graph.blocks.len()],
            null_check: None,
            unzeroed: None,
            widened: HashMap::new(),
            widened_at: HashMap::new(),
            frame,
            slot_count: 0,
            departure: None,
            signatures: HashMap::new(),
            stubs: [None; 2],
            names: Vec::new(),
            globals: HashMap::new(),
            recorder: Recorder::default(),
        };
        lowering.run(&cfg);
        let Lowering { b, recorder, slot_count, names, .. } = lowering;
        b.finalize(self.isa.frontend_config());
        if slot_count * 8 > MAX_FRAME_SIZE as usize {
            return Err("the frame is too large".into());
        }
        context.func.sized_stack_slots[frame].size = slot_count as u32 * 8;
        fusion::mark_fusible(&mut context.func);
        let values = &context.func.dfg;
        let features = Features::for_code(values.values().any(|value| values.value_type(value).is_vector()));

        let compiled =
            context.compile(&*self.isa, &mut ControlPlane::default()).map_err(|error| format!("{:?}", error.inner))?;
        let (buffer, layout) = (&compiled.buffer, compiled.buffer.frame_layout().ok_or("no frame layout")?);
        if layout.frame_to_fp_offset > MAX_FRAME_SIZE {
            return Err("the frame is too large".into());
        }
        let mut tables = recorder.tables;
        tables.is_draft = graph.is_draft;
        tables.frame_size = layout.frame_to_fp_offset;
        tables.slots_below_frame = layout.frame_to_fp_offset - layout.stackslots[frame].offset;
        locate_sites(buffer, &mut tables)?;
        // Invalidation overwrites the bytes after a call, so there must be room for that after the last one too.
        let (mut bytes, mut relocations) = ([buffer.data(), &[0; CALL_SIZE]].concat(), Vec::new());
        for relocation in buffer.relocs() {
            relocations.extend(Relocation::new(relocation, &names, &mut bytes)?);
        }
        fusion::fuse_marked(buffer, &mut bytes, &mut relocations);
        Ok(MachineCode {
            bytes,
            relocations,
            objects,
            nodes: graph.blocks.iter().map(|block| block.phis.len() + block.nodes.len()).sum(),
            tables,
            features,
            listing: compiled.vcode.clone(),
        })
    }
}

/// Finds the offsets of the sites and of the departure, by the source locations that they were given.
fn locate_sites(buffer: &MachBufferFinalized<Final>, tables: &mut Tables) -> Result<(), String> {
    let locations = buffer.get_srclocs_sorted();
    for call in buffer.call_sites() {
        let location = locations.get(locations.partition_point(|location| location.end < call.ret_addr));
        let location = location.filter(|location| location.start < call.ret_addr);
        let Some(site) = location.and_then(|location| tables.sites.get_mut(location.loc.bits() as usize)) else {
            continue;
        };
        // A leaf function's call has the location of the implicit null check before it.
        if matches!(site.request, Request::NullTrap) {
            continue;
        }
        site.offset = call.ret_addr;
        if let [FinalizedMachExceptionHandler::Default(landing)] = call.exception_handlers {
            site.landing = *landing;
        }
    }
    for trap in buffer.traps().iter().filter(|trap| trap.code == NULL_TRAP) {
        let location = locations.get(locations.partition_point(|location| location.end <= trap.offset));
        let site = location.and_then(|location| tables.sites.get_mut(location.loc.bits() as usize));
        let site = site.filter(|site| matches!(site.request, Request::NullTrap) && site.offset == 0);
        site.ok_or("an implicit null check has lost its site")?.offset = null_traps::return_offset(trap.offset);
    }
    tables.sites.retain(|site| site.offset != 0);
    tables.sites.sort_unstable_by_key(|site| site.offset);
    let departure = locations.iter().find(|location| location.loc.bits() == DEPARTURE).map(|location| location.start);
    tables.departure = departure.unwrap_or(0);

    // When the code's assumptions fail, what follows each call of Java is overwritten with another call.
    let calls = tables.sites.iter().filter(|site| matches!(site.request, Request::Call)).map(|site| site.offset);
    let mut kept: Vec<u32> = calls.chain(departure).collect();
    kept.sort_unstable();
    let has_room = kept.windows(2).all(|pair| (pair[1] - pair[0]) as usize >= CALL_SIZE);
    let can_leave = !SAVES_REGISTERS || departure.is_some() || tables.sites.iter().all(|site| site.state.is_none());
    if has_room && can_leave { Ok(()) } else { Err("its frames could not be deoptimised".into()) }
}
