//! What one command of a pipeline comes to, once `not` and `env` are peeled off its front.

use std::ffi::{OsStr, OsString};

use corolit_tool::{Environment, ToolFn};

use crate::builtins::{self, Builtin};
use crate::negation::{Negation, Negations};
use crate::programs::{Program, names_a_stream};
use crate::{Command, Error, Group, Shell, tools};

pub(crate) struct Stage<'line> {
    pub action: Action<'line>,
    /// The arguments, from the program's name on.
    pub args: Vec<OsString>,
    pub env: Environment,
    pub negations: Negations,
    pub is_filecheck: bool,
    /// Whether lit runs it within itself, where redirections are ignored and a misuse is fatal.
    pub is_lit_builtin: bool,
}

pub(crate) enum Action<'line> {
    Builtin(Builtin),
    PrintEnvironment,
    Tool(ToolFn),
    Spawn(Program),
    Group(&'line Group),
}

/// What the assignments, `env`s and negations before a command have come to.
#[derive(Default)]
struct Prefixes {
    env: Environment,
    negations: Negations,
    has_env: bool,
    /// After a `not` that is named as a program, a name means the program and not the builtin.
    hides_builtins: bool,
}

impl Prefixes {
    /// Takes the negation that `name` starts, and returns the command that is left of `rest`.
    fn negate<'a>(&mut self, name: &OsStr, rest: &'a [OsString]) -> &'a [OsString] {
        let (negation, command) = Negation::read(name, rest);
        if negation == Negation::NotCrash {
            tools::not::silence_crash_reports(&mut self.env);
        }
        self.negations.push(negation);
        command
    }

    fn before<'line>(self, action: Action<'line>, args: &[OsString]) -> Stage<'line> {
        let (Self { env, negations, .. }, args) = (self, args.to_vec());
        Stage { action, args, env, negations, is_filecheck: false, is_lit_builtin: false }
    }
}

impl Shell {
    /// Decides what to do for `command`, whose words expanded to `args`.
    pub(crate) fn plan<'line>(
        &mut self,
        command: &'line Command,
        mut args: &[OsString],
        is_alone: bool,
    ) -> Result<Stage<'line>, Error> {
        let mut prefixes = Prefixes { env: self.state.env.clone(), ..Prefixes::default() };
        for (name, value) in &command.assignments {
            prefixes.env.set(name, self.expand_value(value)?);
        }
        while let Some((name, rest)) = args.split_first() {
            let builtin = name.to_str().filter(|_| !prefixes.hides_builtins).unwrap_or_default();
            if builtin == "env" {
                prefixes.has_env = true;
                args = edit_environment(&mut prefixes.env, rest);
            } else if matches!(builtin, "not" | "!") {
                args = prefixes.negate(name, rest);
            } else if let Some(action) =
                self.builtin(builtin, args, command, &prefixes, is_alone)?
            {
                let is_lit_builtin =
                    !self.is_extended() && !matches!(builtin, "cat" | "diff" | "echo");
                return Ok(Stage { is_lit_builtin, ..prefixes.before(action, args) });
            } else {
                let (program, programs) = (self.find(name, &prefixes.env)?, &self.options.programs);
                if program.name() != "not" || !programs.is_internal(&program) {
                    let is_filecheck =
                        programs.tool_name(&program, args).eq_ignore_ascii_case("FileCheck");
                    let action = self.call_or_spawn(program, args);
                    return Ok(Stage { is_filecheck, ..prefixes.before(action, args) });
                }
                prefixes.hides_builtins = true;
                args = prefixes.negate(name, rest);
            }
        }
        self.plan_without_program(command, prefixes)
    }

    fn plan_without_program<'line>(
        &self,
        command: &'line Command,
        mut prefixes: Prefixes,
    ) -> Result<Stage<'line>, Error> {
        if let Some(group) = &command.group {
            return Ok(prefixes.before(Action::Group(group), &[]));
        }
        if !prefixes.has_env {
            return Err(Error::Refused("'not' needs a command".into()));
        }
        if !self.is_extended() {
            // lit forgets a `not` here.
            prefixes.negations = Negations::default();
        }
        Ok(prefixes.before(Action::PrintEnvironment, &[]))
    }

    fn call_or_spawn(&self, program: Program, args: &[OsString]) -> Action<'static> {
        // Limits and wrappers apply only to a process.
        let is_plain = self.state.process_setup.is_empty() && self.options.wrapper.is_empty();
        let tool = self
            .options
            .programs
            .tool(&program, args)
            .filter(|_| is_plain && !self.reads_a_stream(args));
        tool.map_or(Action::Spawn(program), Action::Tool)
    }

    fn reads_a_stream(&self, args: &[OsString]) -> bool {
        args[1..].iter().any(|arg| names_a_stream(arg, &self.state.cwd))
    }

    /// The builtin called `name`, if there is one. A restricted one must stand alone.
    fn builtin(
        &self,
        name: &str,
        args: &[OsString],
        command: &Command,
        prefixes: &Prefixes,
        is_alone: bool,
    ) -> Result<Option<Action<'static>>, Error> {
        let is_strict = !self.is_extended();
        let refuse = |cause| Err(Error::Refused(format!("'{name}' cannot {cause}")));
        let (action, is_restricted) = match name {
            "cat" | "diff" if self.reads_a_stream(args) => return Ok(None),
            "cat" => (Action::Tool(tools::cat::run), false),
            "diff" => (Action::Tool(tools::diff::run), false),
            "echo" if is_strict && is_alone => (Action::Tool(tools::echo::run_alone), true),
            "echo" => (Action::Tool(tools::echo::run), false),
            "mkdir" => (Action::Tool(tools::files::mkdir), is_strict),
            "rm" => (Action::Tool(tools::files::rm), is_strict),
            _ => match builtins::find(name, self.dialect()) {
                Some(builtin) => (Action::Builtin(builtin), true),
                None => return Ok(None),
            },
        };
        if is_restricted && (prefixes.has_env || prefixes.negations.expect_a_crash()) {
            return refuse("run under 'env' or 'not --crash'");
        }
        if is_restricted && !is_alone {
            return refuse("be part of a pipeline");
        }
        if is_restricted && name == "echo" {
            tools::echo::check_alone(command)?;
        }
        Ok(Some(action))
    }

    pub(crate) fn find(&self, name: &OsStr, env: &Environment) -> Result<Program, Error> {
        let is_stable = env.get("PATH") == self.initial_env.get("PATH");
        let find = |env| self.options.programs.find(name, &self.state.cwd, env, is_stable);
        // `env -i` leaves no search path, and the program must still be found.
        find(if env.get("PATH").is_some() { env } else { &self.initial_env })
            .ok_or_else(|| Error::Refused(format!("'{}': command not found", name.display())))
    }
}

/// Applies the arguments of `env`, and returns the command that follows them.
fn edit_environment<'a>(env: &mut Environment, mut args: &'a [OsString]) -> &'a [OsString] {
    loop {
        args = match args {
            [flag, name, rest @ ..] if flag == "-u" => {
                env.remove(name);
                rest
            }
            [flag, rest @ ..] if flag == "-i" => {
                *env = Environment::default();
                rest
            }
            [first, rest @ ..] => match builtins::split_assignment(first) {
                Some((name, value)) => {
                    env.set(name, value);
                    rest
                }
                None => return args,
            },
            [] => return args,
        };
    }
}
