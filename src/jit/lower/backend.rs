//! Drives Cranelift, and reads what it made.

use cranelift_codegen::control::ControlPlane;
use cranelift_codegen::ir::{self as clif, types};
use cranelift_codegen::isa::{CallConv, OwnedTargetIsa};
use cranelift_codegen::settings::{self, Configurable};
use cranelift_codegen::{Context, FinalizedMachExceptionHandler};
use cranelift_frontend::{FunctionBuilder, FunctionBuilderContext};
use hashbrown::HashMap;

use super::calls::{passed_type, signature};
use super::exits::Tables;
use super::references::{References, Set};
use super::{Lowering, Relocation};
use crate::arch::stubs::REGISTER_ARGUMENTS;
use crate::code::{EngineOptions, Kind, argument_kinds};
use crate::jit::ir::{Cfg, Graph};
use crate::jit::queue::Task;

/// The largest frame. The reserve below the stack's limit must have room for one.
const MAX_FRAME_SIZE: u32 = 32 << 10;

/// Code that can run at any address, in any run, once its relocations have been applied.
#[derive(Default)]
pub struct MachineCode {
    pub bytes: Vec<u8>,
    pub relocations: Vec<Relocation>,
    /// For each cell, the index of its object constant.
    pub objects: Vec<u32>,
    /// The size of its graph.
    pub nodes: usize,
    pub frame_size: u32,
    pub slots_below_frame: u32,
    pub tables: Tables,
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
    pub fn compile(&mut self, graph: &mut Graph, task: Task, objects: Vec<u32>) -> Result<MachineCode, String> {
        let cfg = Cfg::analyze(graph);
        let references = References::analyze(graph, &cfg).ok_or("too many references are live")?;
        let (root, context) = (task.code.method, &mut self.context);
        context.clear();
        context.set_disasm(EngineOptions::get().print_assembly);
        let parameters: Vec<Kind> = match task.loop_entry.is_some() {
            true => vec![Kind::Long],
            false => argument_kinds(root.descriptor(), !root.is_static()).take(REGISTER_ARGUMENTS).collect(),
        };
        let parameters = [types::I64].into_iter().chain(parameters.into_iter().map(passed_type));
        context.func.signature = signature(CallConv::Tail, parameters, Kind::of(root.return_type()).map(passed_type));

        let mut b = FunctionBuilder::new(&mut context.func, &mut self.builder);
        let frame = b.create_sized_stack_slot(clif::StackSlotData::new(clif::StackSlotKind::ExplicitSlot, 0, 3));
        let mut blocks = vec![clif::Block::from_u32(0); graph.blocks.len()];
        cfg.order.iter().for_each(|block| blocks[block.index()] = b.create_block());
        let mut lowering = Lowering {
            variables: references.values.iter().map(|_| b.declare_var(types::I64)).collect(),
            b,
            graph,
            task,
            objects: &objects,
            references,
            blocks,
            values: vec![None; graph.nodes.len()],
            loaded: Set::default(),
            loaded_at: vec![None; graph.blocks.len()],
            young: None,
            widened: HashMap::new(),
            frame,
            slot_count: 0,
            signatures: HashMap::new(),
            stubs: [None; 2],
            symbols: Vec::new(),
            globals: HashMap::new(),
            tables: Tables::default(),
        };
        lowering.run(&cfg);
        let Lowering { b, mut tables, slot_count, symbols, .. } = lowering;
        b.finalize(self.isa.frontend_config());
        context.func.sized_stack_slots[frame].size = slot_count as u32 * 8;

        let compiled =
            context.compile(&*self.isa, &mut ControlPlane::default()).map_err(|error| format!("{:?}", error.inner))?;
        let (buffer, layout) = (&compiled.buffer, compiled.buffer.frame_layout().ok_or("no frame layout")?);
        if layout.frame_to_fp_offset > MAX_FRAME_SIZE {
            return Err("the frame is too large".into());
        }
        let locations = buffer.get_srclocs_sorted();
        for call in buffer.call_sites() {
            let location = locations.get(locations.partition_point(|location| location.end < call.ret_addr));
            let location = location.filter(|location| location.start < call.ret_addr && !location.loc.is_default());
            let Some(site) = location.map(|location| &mut tables.sites[location.loc.bits() as usize]) else { continue };
            site.offset = call.ret_addr;
            if let [FinalizedMachExceptionHandler::Default(landing)] = call.exception_handlers {
                site.landing = *landing;
            }
        }
        tables.sites.retain(|site| site.offset != 0);
        tables.sites.sort_unstable_by_key(|site| site.offset);
        let relocations = buffer.relocs().iter().map(|relocation| Relocation::new(relocation, &symbols));
        Ok(MachineCode {
            bytes: buffer.data().to_vec(),
            relocations: relocations.collect::<Result<_, _>>()?,
            objects,
            nodes: graph.blocks.iter().map(|block| block.phis.len() + block.nodes.len()).sum(),
            frame_size: layout.frame_to_fp_offset,
            slots_below_frame: layout.frame_to_fp_offset - layout.stackslots[frame].offset,
            tables,
            listing: compiled.vcode.clone(),
        })
    }
}
