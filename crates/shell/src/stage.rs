//! What one command of a pipeline comes to, once `not` and `env` are peeled off its front.

use std::ffi::{OsStr, OsString};

use corolit_tool::{Environment, ToolFn};

use crate::builtins::{self, Builtin};
use crate::negation::{Negation, Negations};
use crate::programs::{Program, names_a_stream};
use crate::{Command, Error, List, Shell, tools};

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
    Subshell(&'line List),
}

impl Shell {
    /// Decides what to do for `command`, whose words expanded to `args`.
    pub(crate) fn plan<'line>(
        &mut self,
        command: &'line Command,
        mut args: &[OsString],
        is_alone: bool,
    ) -> Result<Stage<'line>, Error> {
        let mut env = self.state.env.clone();
        for (name, value) in &command.assignments {
            env.set(name, self.expand_value(value)?);
        }
        let mut negations = Negations::default();
        let (mut is_under_env, mut is_filecheck, mut is_lit_builtin) = (false, false, false);
        // After an outside `not`, a name means the program and not the builtin.
        let mut sees_builtins = true;
        let action = loop {
            let Some((name, rest)) = args.split_first() else {
                break match &command.subshell {
                    Some(list) => Action::Subshell(list),
                    None if is_under_env => {
                        if !self.is_extended() {
                            // lit forgets a `not` here.
                            negations = Negations::default();
                        }
                        Action::PrintEnvironment
                    }
                    None => return Err(Error::Refused("'not' needs a command".into())),
                };
            };
            let text = name.to_str().filter(|_| sees_builtins).unwrap_or_default();
            if text == "env" {
                is_under_env = true;
                args = edit_environment(&mut env, rest);
                continue;
            }
            if !matches!(text, "not" | "!") {
                let is_nested = is_under_env || negations.expect_a_crash();
                let needs_a_process = matches!(text, "cat" | "diff") && self.reads_a_stream(args);
                if !needs_a_process
                    && let Some(action) = self.builtin(text, command, is_alone, is_nested)?
                {
                    is_lit_builtin =
                        !self.is_extended() && !matches!(text, "cat" | "diff" | "echo");
                    break action;
                }
                let program = self.find(name, &env)?;
                let programs = &self.options.programs;
                if program.name() != "not" || !programs.is_internal(&program) {
                    is_filecheck =
                        programs.tool_name(&program, args).eq_ignore_ascii_case("FileCheck");
                    break self.call_or_spawn(program, args);
                }
                sees_builtins = false;
            }
            let (negation, negated) = Negation::read(name, rest);
            negations.push(negation);
            args = negated;
            if negation == Negation::NotCrash {
                tools::not::silence_crash_reports(&mut env);
            }
        };
        Ok(Stage { action, args: args.to_vec(), env, negations, is_filecheck, is_lit_builtin })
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

    fn builtin(
        &self,
        name: &str,
        command: &Command,
        is_alone: bool,
        is_nested: bool,
    ) -> Result<Option<Action<'static>>, Error> {
        let is_strict = !self.is_extended();
        let refuse = |cause| Err(Error::Refused(format!("'{name}' cannot {cause}")));
        let (action, is_restricted) = match name {
            "cat" => (Action::Tool(tools::cat::run), false),
            "diff" => (Action::Tool(tools::diff::run), false),
            "echo" if is_strict && is_alone => (Action::Tool(tools::echo::run_alone), true),
            "echo" => (Action::Tool(tools::echo::run), false),
            "mkdir" => (Action::Tool(tools::files::mkdir), is_strict),
            "rm" => (Action::Tool(tools::files::rm), is_strict),
            _ => match builtins::find(name) {
                Some(builtin) => (Action::Builtin(builtin), true),
                None => return Ok(None),
            },
        };
        if is_restricted && is_nested {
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
