"""Unpack packages of another Debian release into a directory, without root and without installing them."""

import sys

from .common import run_command

KEYRING = "/usr/share/keyrings/debian-archive-keyring.gpg"
# The machine's apt configuration is read for its proxies and credentials. Its hooks would modify the system.
HOOKS = ["APT::Update::Pre-Invoke", "APT::Update::Post-Invoke", "APT::Update::Post-Invoke-Success"]


def find_mirror():
    """Return the first Debian mirror in the machine's own package sources."""
    mirrors = run_command(
        "apt-get", "indextargets", "--format", "$(REPO_URI)", "Label: Debian", capture=True
    ).split()
    if not mirrors:
        sys.exit("apt has no package list from a Debian mirror. Run apt-get update first.")
    return mirrors[0]


def unpack_packages(directory, suite, architecture, packages):
    """Return `directory`/system, holding `packages` and their dependencies. An existing one is reused."""
    system_root = directory / "system"
    if system_root.exists():
        return system_root
    for name in ("lists/partial", "archives/partial", "empty"):
        (directory / name).mkdir(parents=True, exist_ok=True)
    (directory / "status").touch()
    (directory / "sources.list").write_text(f"deb [signed-by={KEYRING}] {find_mirror()} {suite} main\n")
    (directory / "apt.conf").write_text("".join(f"#clear {hook};\n" for hook in HOOKS))
    settings = {
        "APT::Architecture": architecture,
        "APT::Architectures": architecture,
        "APT::Sandbox::User": "root",
        "Dir::Cache": directory,
        "Dir::Log": directory,
        "Dir::State": directory,
        "Dir::State::status": directory / "status",
        "Dir::Etc::SourceList": directory / "sources.list",
        "Dir::Etc::SourceParts": directory / "empty",
    }
    options = [f"-o{name}={value}" for name, value in settings.items()]
    apt = ["apt-get", "-qq", "--config-file", directory / "apt.conf", *options]
    run_command(*apt, "update")
    run_command(*apt, "install", "--download-only", "--no-install-recommends", *packages)
    partial_root = directory / "system.partial"
    for package in (directory / "archives").glob("*.deb"):
        run_command("dpkg-deb", "--extract", package, partial_root)
    if not (partial_root / "lib").exists():
        (partial_root / "lib").symlink_to("usr/lib")
    return partial_root.rename(system_root)
