"""A stub of the roboRIO's SSH server, for `robotpy deploy`. It runs no command, and stores uploaded files."""

import hashlib
import json
import logging
import socket
import threading
from pathlib import Path, PurePosixPath

import paramiko
from robotpy_installer.roborio_utils import get_kill_script

HOME = PurePosixPath("/home/lvuser")


def start_server(directory: Path, packages: dict[str, str]) -> None:
    """Serve one connection to 127.0.0.1:22 in a thread. `directory` is the robot's home directory."""
    logging.getLogger("paramiko").setLevel(logging.CRITICAL)  # it logs an error on disconnect
    listener = socket.create_server(("127.0.0.1", 22))

    def accept_connection() -> None:
        with listener:
            transport = paramiko.Transport(listener.accept()[0])
        transport.add_server_key(paramiko.ECDSAKey.generate())
        transport.set_subsystem_handler("sftp", paramiko.SFTPServer, _SftpServer, directory)
        transport.start_server(server=_SshServer(packages))

    threading.Thread(target=accept_connection, daemon=True).start()


class _SshServer(paramiko.ServerInterface):
    def __init__(self, packages: dict[str, str]) -> None:
        self._responses = {
            "md5sum": f"{hashlib.md5(get_kill_script()).hexdigest()}  frcKillRobot.sh",
            "sys.version_info": "[3, 14, 0]",
            "distributions()": json.dumps(packages),
        }

    def check_auth_password(self, username: str, password: str) -> int:
        return paramiko.common.AUTH_SUCCESSFUL

    def check_channel_request(self, kind: str, chanid: int) -> int:
        return paramiko.common.OPEN_SUCCEEDED

    def check_channel_exec_request(self, channel: paramiko.Channel, command: bytes) -> bool:
        channel.sendall(
            "".join(text for key, text in self._responses.items() if key.encode() in command).encode()
        )
        channel.send_exit_status(0)
        channel.shutdown_write()  # close() would reach the client before the request's success reply
        return True


class _SftpServer(paramiko.SFTPServerInterface):
    def __init__(self, server: paramiko.ServerInterface, directory: Path) -> None:
        self._home_directory = directory

    def _get_local_path(self, path: str) -> Path:
        return self._home_directory / PurePosixPath(path).relative_to(HOME)

    def mkdir(self, path: str, attr: paramiko.SFTPAttributes) -> int:
        self._get_local_path(path).mkdir(parents=True)
        return paramiko.sftp.SFTP_OK

    def open(self, path: str, flags: int, attr: paramiko.SFTPAttributes) -> paramiko.SFTPHandle:
        handle = paramiko.SFTPHandle(flags)
        handle.writefile = self._get_local_path(path).open("wb")
        return handle

    def stat(self, path: str) -> paramiko.SFTPAttributes:
        return paramiko.SFTPAttributes.from_stat(self._get_local_path(path).stat())
