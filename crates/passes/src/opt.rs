//! `opt`: reads a module, runs passes on it, and prints it.

use std::io;
use std::path::{Path, PathBuf};

use clap::Parser;
use corolit_ir::{Error, MAX_TEXT_BYTES, Module, ReadOptions, Release};
use corolit_tool::{
    Invocation, STACK_SIZE, Status, describe_io_error, ignore_closed_pipe, replace_file_with,
};
use regex::Regex;

use crate::pipeline::statistics_report;
use crate::{Context, Pipeline, Registry, Watch};

/// Below this size of input, starting threads costs more than they save.
const PARALLEL_BYTES: usize = 256 << 10;

/// Run passes on LLVM IR, and print the result as text
#[derive(Parser)]
#[command(
    name = "opt",
    version,
    args_override_self = true,
    after_help = "Example:\n  corolit opt -S -passes='cgscc(coro-split),simplifycfg' in.ll -o out.ll"
)]
pub struct Flags {
    /// The module, as text
    #[arg(default_value = "-")]
    input: PathBuf,
    /// Where to write the result
    #[arg(short, value_name = "FILE", default_value = "-")]
    output: PathBuf,
    /// The passes to run, as in 'coro-early,cgscc(coro-split),function(dce)'
    #[arg(long, short, value_name = "PIPELINE")]
    passes: Option<String>,
    /// Short for -passes='default<OLEVEL>': 0, 1, 2, 3, s, z or g
    #[arg(short = 'O', conflicts_with = "passes")]
    level: Option<String>,
    /// Write text, which is all that corolit writes
    #[arg(short = 'S')]
    text: bool,
    /// Write no module
    #[arg(long)]
    disable_output: bool,
    /// Verify the module after each pass
    #[arg(long)]
    verify_each: bool,
    /// Do not verify the result. The input is verified if there are passes to run
    #[arg(long)]
    disable_verify: bool,
    /// Override the module's target triple
    #[arg(long, value_name = "TRIPLE")]
    mtriple: Option<String>,
    /// Override the module's data layout
    #[arg(long, value_name = "LAYOUT")]
    data_layout: Option<String>,
    /// The release of LLVM that the module is for, in place of what its text shows
    #[arg(long, value_name = "RELEASE")]
    llvm_version: Option<Release>,
    /// Report what the passes whose names match did
    #[arg(long, value_name = "REGEX")]
    pass_remarks: Option<Regex>,
    /// Report what the passes whose names match could not do
    #[arg(long, value_name = "REGEX")]
    pass_remarks_missed: Option<Regex>,
    /// Describe each coroutine's frame: what is in it, and why
    #[arg(long)]
    explain_frame: bool,
    /// Leave a frame of more bytes than this on the heap [default: 65536]
    #[arg(long, value_name = "BYTES")]
    coro_elide_max_size: Option<u64>,
    /// LLVM's switches that change nothing here.
    #[arg(long = "enable-coroutines", hide = true, require_equals = true, num_args = 0..=1)]
    #[arg(aliases = IGNORED_SWITCHES, short = 'f')]
    ignored_switch: Option<Option<String>>,
    /// LLVM's list of alias analyses. All that matters here is whether it is empty.
    #[arg(long, hide = true)]
    aa_pipeline: Option<String>,
    /// LLVM's settings that change nothing here.
    #[arg(long = "mattr", hide = true, aliases = ["mcpu", "pass-remarks-analysis"])]
    ignored_setting: Option<String>,
    /// List the passes and their options, and exit
    #[arg(long)]
    print_passes: bool,
    /// Print the pipeline with every pass spelled out, and exit
    #[arg(long)]
    print_pipeline_passes: bool,
    #[command(flatten)]
    watch: Watch,
    /// Report how often each pass did what
    #[arg(long)]
    stats: bool,
    /// Have these passes describe each of their steps, as coro-split can
    #[arg(long, value_name = "PASSES", value_delimiter = ',')]
    debug_only: Vec<String>,
}

const IGNORED_SWITCHES: [&str; 8] = [
    "enable-new-pm",
    "experimental-debuginfo-iterators",
    "opaque-pointers",
    "preserve-alignment-assumptions-during-inlining",
    "reuse-storage-in-coroutine-frame",
    "simplifycfg-require-and-preserve-domtree",
    "try-experimental-debuginfo-iterators",
    "verify-dom-info",
];

impl Flags {
    fn pipeline(&self, registry: &Registry) -> Result<Pipeline, Error> {
        self.watch.check(registry)?;
        self.debug_only.iter().try_for_each(|name| registry.find(name).map(drop))?;
        match &self.level {
            Some(level) => Pipeline::parse_with(&format!("default<O{level}>"), registry),
            None => Pipeline::parse_with(self.passes.as_deref().unwrap_or_default(), registry),
        }
    }
}

/// Runs the tool. It exits with 1 on any error.
pub fn run(invocation: &mut Invocation<'_>) -> Status {
    run_with(invocation, &Registry::default())
}

/// Like [`run`], with the passes of `registry`.
pub fn run_with(invocation: &mut Invocation<'_>, registry: &Registry) -> Status {
    let flags = match invocation.parse_llvm_flags::<Flags>(1) {
        Ok(flags) => flags,
        Err(status) => return status,
    };
    if flags.print_passes {
        return invocation.finish(registry.describe().as_bytes(), 0);
    }
    let pipeline = match flags.pipeline(registry) {
        Ok(pipeline) => pipeline,
        Err(error) => return invocation.fail(1, error),
    };
    if flags.print_pipeline_passes {
        return invocation.finish(format!("{pipeline}\n").as_bytes(), 0);
    }
    let text = match invocation.read_text_within(&flags.input, MAX_TEXT_BYTES) {
        Ok(text) => text,
        Err(error) => return fail_on_file(invocation, "read", &flags.input, &error),
    };
    let wants_threads = invocation.owns_process && text.len() >= PARALLEL_BYTES;
    let pool =
        wants_threads.then(|| rayon::ThreadPoolBuilder::new().stack_size(STACK_SIZE).build());
    let mut job = Job { invocation, flags, pipeline, parallel: false };
    match pool {
        Some(Ok(pool)) => pool.install(|| Job { parallel: true, ..job }.run(&text)),
        _ => job.run(&text),
    }
}

struct Job<'a, 'io> {
    invocation: &'a mut Invocation<'io>,
    flags: Flags,
    pipeline: Pipeline,
    parallel: bool,
}

impl Job<'_, '_> {
    fn run(&mut self, text: &[u8]) -> Status {
        let name = match self.flags.input.to_string_lossy().into_owned() {
            name if name == "-" => "<stdin>".to_owned(),
            name => name,
        };
        let module = match self.transform(&name, text) {
            Ok(module) => module,
            Err(error) => {
                self.invocation.has_hit_limit = error.is_past_limit();
                let shown = error.render(&name, text);
                let _ = write!(self.invocation.stderr, "{}: {shown}", self.invocation.name);
                return 1;
            }
        };
        let written = self.write(&module);
        if self.invocation.owns_process {
            // The system takes the memory back faster than the module's parts can be freed.
            std::mem::forget(module);
        }
        match ignore_closed_pipe(written) {
            Ok(()) => 0,
            Err(error) => fail_on_file(self.invocation, "write", &self.flags.output, &error),
        }
    }

    fn transform(&mut self, name: &str, text: &[u8]) -> Result<Module, Error> {
        let (flags, transforms) = (&mut self.flags, self.pipeline.transforms());
        let mut options = ReadOptions::default();
        (options.opaque_pointers, options.parallel) = (transforms, self.parallel);
        (options.triple, options.data_layout) = (flags.mtriple.take(), flags.data_layout.take());
        options.release = flags.llvm_version;
        let mut module = Module::read(text, &options)?;
        module.id = Some(name.to_owned());
        if transforms || !flags.disable_verify {
            module.verify()?;
        }
        if !transforms {
            return Ok(module);
        }

        let mut context = Context::default();
        (context.verify_each, context.explain_frames) = (flags.verify_each, flags.explain_frame);
        context.max_elided_frame = flags.coro_elide_max_size;
        context.without_alias_analysis = flags.aa_pipeline.as_deref() == Some("");
        context.remarks = flags.pass_remarks.take();
        context.missed_remarks = flags.pass_remarks_missed.take();
        context.cancellation = self.invocation.cancellation.clone();
        context.keeps_statistics = flags.stats;
        context.debug_only = std::mem::take(&mut flags.debug_only);
        let log = &mut self.invocation.stderr;
        let outcome = self.pipeline.run_watched(&mut module, &mut context, &flags.watch, log);
        if flags.stats {
            let _ = log.write_all(statistics_report(&context.statistics()).as_bytes());
        }
        outcome?;
        if !flags.disable_verify {
            module.verify().map_err(|fault| {
                let cause = format!("a pass made invalid IR (-verify-each names it): {fault}");
                Error::new(fault.offset(), cause).internal()
            })?;
        }
        Ok(module)
    }

    fn write(&mut self, module: &Module) -> io::Result<()> {
        match &self.flags.output {
            _ if self.flags.disable_output => Ok(()),
            path if path == Path::new("-") => module.write(&mut self.invocation.stdout),
            path => replace_file_with(&self.invocation.resolve(path), |file| module.write(file)),
        }
    }
}

fn fail_on_file(
    invocation: &mut Invocation<'_>,
    verb: &str,
    path: &Path,
    error: &io::Error,
) -> Status {
    let (path, cause) = (path.display(), describe_io_error(error));
    invocation.fail(1, format_args!("cannot {verb} '{path}': {cause}"))
}
