"""Runs a lit suite as a Bazel test. It needs no other rules."""

def _corolit_test_impl(ctx):
    launcher = ctx.actions.declare_file(ctx.label.name + ".sh")
    ctx.actions.symlink(output = launcher, target_file = ctx.file._launcher, is_executable = True)
    inputs = ctx.attr.data + ctx.attr.deps
    runfiles = ctx.runfiles(files = ctx.files.data + ctx.files.deps)
    runfiles = runfiles.merge_all([each[DefaultInfo].default_runfiles for each in inputs])
    env = {name: ctx.expand_location(value, inputs) for name, value in ctx.attr.env.items()}
    return [
        DefaultInfo(executable = launcher, runfiles = runfiles),
        RunEnvironmentInfo(environment = env, inherited_environment = ctx.attr.env_inherit),
    ]

_corolit_test = rule(
    implementation = _corolit_test_impl,
    test = True,
    attrs = {
        "data": attr.label_list(allow_files = True),
        "deps": attr.label_list(),
        "env": attr.string_dict(),
        "env_inherit": attr.string_list(),
        "_launcher": attr.label(default = Label(":run_suite.sh"), allow_single_file = True),
    },
)

def corolit_suite(name, corolit, srcs, args = [], data = [], tools = [], **kwargs):
    """A test of the suite whose configuration is in this package.

    Args:
      name: The name of the test.
      corolit: The label of the corolit program.
      srcs: The configuration, the tests and their inputs.
      args: More flags for `corolit lit`.
      data: Other files that the tests read or call.
      tools: Programs that RUN lines call by name. Their folders go first on `PATH`.
      **kwargs: The attributes of any test, such as `shard_count`, `size` and `env`.
    """
    paths = ["--path=$(rootpath %s)/.." % tool for tool in tools]
    _corolit_test(
        name = name,
        args = ["$(rootpath %s)" % corolit, "lit", "--bazel", native.package_name() or "."] + paths + args,
        data = [corolit] + srcs + data + tools,
        **kwargs
    )
