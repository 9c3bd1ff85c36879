"""The full install's `limen` command, with what Windows lacks taken away."""

import subprocess
import sys

AS_ON_WINDOWS = """
import os, signal, sys, sysconfig
import platformdirs, psutil  # these and sysconfig choose by platform, once

sysconfig.get_config_vars()
for name in "SIGHUP", "SIGKILL", "SIGQUIT", "SIGUSR1", "SIGUSR2", "pause":
    delattr(signal, name)
for name in "fork", "geteuid", "getuid", "killpg", "setsid":
    delattr(os, name)
sys.modules.update(dict.fromkeys(["fcntl", "grp", "pwd", "resource", "termios"]))
import limen_app.cli

if sys.argv[1] in ("serve", "worker"):
    sys.platform = "win32"
limen_app.cli.main()
"""


def test_client_commands_run_and_the_service_says_where_it_does(sqlite_service):
    def limen(*arguments):
        command = [sys.executable, "-c", AS_ON_WINDOWS, *arguments]
        options = {"env": sqlite_service.environment, "cwd": sqlite_service.folder}
        return subprocess.run(command, capture_output=True, text=True, check=False, **options)

    listed = limen("token", "list")
    assert "installation" in listed.stdout, listed.stderr
    for command in ("serve", "worker"):
        assert "WSL or Docker" in limen(command).stderr
