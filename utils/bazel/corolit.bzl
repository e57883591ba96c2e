"""Runs a lit suite as a Bazel test."""

load("@rules_shell//shell:sh_test.bzl", "sh_test")

def corolit_suite(name, corolit, srcs, args = [], data = [], **kwargs):
    """A test of the suite whose configuration is in this package.

    Args:
      name: The name of the test.
      corolit: The label of the corolit program.
      srcs: The configuration, the tests and their inputs.
      args: More flags for `corolit lit`.
      data: The programs that the tests call.
      **kwargs: Passed to `sh_test`, as `shard_count` is.
    """
    folder = native.package_name() or "."
    sh_test(
        name = name,
        srcs = [Label(":run_suite.sh")],
        args = ["$(rootpath %s)" % corolit, "lit", "--bazel", folder] + args,
        data = [corolit] + srcs + data,
        **kwargs
    )
