"""The embedded server: a private PostgreSQL cluster in the home, reached only through a Unix socket."""

import fcntl
import os
import pwd
import shutil
import socket
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from hashlib import sha256
from pathlib import Path
from urllib.parse import quote

from threatres.model.errors import Refusal
from threatres.progress import say
from threatres.settings import Settings
from threatres.store.settings import StorageSettings

VERSION = 17
_MAX_SOCKET_FOLDER = 85
_SOCKET = ".s.PGSQL.5432"
# Under the plain C locale pg_trgm drops letters outside ASCII. Systems name their UTF-8 locale differently.
_UTF8_LOCALES = ("C.UTF-8", "en_US.UTF-8", "UTF-8")
_OPTIONS = {
    "listen_addresses": "''",
    # A quarter of the machine, up to 8 GB. Ids are random, so a large load touches every page of an index.
    "shared_buffers": f"{min(8192, os.sysconf('SC_PHYS_PAGES') * os.sysconf('SC_PAGE_SIZE') >> 22)}MB",
    "work_mem": "64MB",
    "max_wal_size": "4GB",
    "wal_level": "minimal",
    "max_wal_senders": "0",
    "random_page_cost": "1.1",
    # The query of a killed command ends, and lets go of its locks.
    "client_connection_check_interval": "1s",
    # A failed statement can carry a record or a watchlist name.
    "log_min_error_statement": "panic",
}


class EmbeddedServer:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._folder = settings.home / "postgres"
        self._socket_folder = self._folder
        # A socket's path is short, and the driver reads a comma or colon in it as a list of hosts or a port.
        if len(bytes(self._folder)) > _MAX_SOCKET_FOLDER or {",", ":"} & set(str(self._folder)):
            self._socket_folder = Path("/tmp") / f"threatres-{sha256(bytes(self._folder)).hexdigest()[:20]}"

    @property
    def url(self) -> str:
        return f"postgresql://postgres@/postgres?host={quote(str(self._socket_folder), safe='/')}"

    def start(self) -> None:
        """Create the cluster if need be, and start it unless it runs."""
        with _locked(self._settings.folder("locks") / "server"):
            for folder in (self._folder, self._socket_folder):
                _private_folder(folder)
            if not (self._folder / "data").exists():
                self._initialise()
            if not self.running():
                # A crash or a copy of the home leaves these behind, and the process that they name may be another's.
                # PostgreSQL's shared memory still stops a second server from opening the same data.
                for lock in (self._folder / "data/postmaster.pid", self._socket_folder / f"{_SOCKET}.lock"):
                    lock.unlink(missing_ok=True)
                # pg_ctl passes this through a shell. The server runs in `data`, so ".." avoids quoting the path.
                sockets = ".." if self._socket_folder == self._folder else self._socket_folder
                self._control("start", "-l", "{folder}/log", "-o", f"-k {sockets}")

    def running(self) -> bool:
        """Whether a server listens on this home's socket. The pid file cannot tell, since it can be stale or copied."""
        with socket.socket(socket.AF_UNIX) as probe:
            return probe.connect_ex(str(self._socket_folder / _SOCKET)) == 0

    def stop(self) -> bool:
        """Stop the server, and return whether it was running."""
        if not self.running():
            return False
        self._control("stop", "-m", "fast")
        if self._socket_folder != self._folder:
            shutil.rmtree(self._socket_folder, ignore_errors=True)
        return True

    def program(self, name: str) -> Path:
        folder = self._settings.section(StorageSettings).postgres_bin or _installed_binaries()
        if not (folder / name).exists():
            raise Refusal(f"{folder} has no {name}; check postgres_bin under [storage] in {self._settings.file}")
        return folder / name

    def _initialise(self) -> None:
        say(f"Creating the store in {self._folder}")
        # Built under another name and then renamed, so that an interruption leaves no half-made cluster.
        draft = self._folder / "data.new"
        shutil.rmtree(draft, ignore_errors=True)
        self._create_cluster()
        with (draft / "postgresql.conf").open("a") as conf:
            conf.writelines(f"{name} = {value}\n" for name, value in _OPTIONS.items())
        draft.rename(self._folder / "data")

    def _create_cluster(self) -> None:
        options = ("-D", "{folder}/data.new", "-U", "postgres", "-A", "trust", "-E", "UTF8", "--locale=C")
        for locale in _UTF8_LOCALES:
            try:
                self._run("initdb", *options, f"--lc-ctype={locale}")
                return
            except Refusal as error:
                if "invalid locale name" not in str(error):
                    raise
        raise Refusal(f"the store needs one of these locales, and none is installed: {', '.join(_UTF8_LOCALES)}")

    def _control(self, *arguments: str) -> None:
        self._run("pg_ctl", "-D", "{folder}/data", "-t", "600", *arguments)

    def _run(self, name: str, *arguments: str) -> None:
        """Run a server program, with `{folder}` in its arguments standing for the cluster's folder."""
        account = _server_account()
        handle = os.open(self._folder, os.O_RDONLY)
        # The unprivileged account may not be able to enter root's home. It gets this folder as an open
        # handle, so that the permissions of the folders above can stay as they are.
        folder = f"/proc/self/fd/{handle}" if account else str(self._folder)
        try:
            done = subprocess.run(
                [self.program(name), *(argument.replace("{folder}", folder) for argument in arguments)],
                user=account and account.pw_uid,
                group=account and account.pw_gid,
                extra_groups=[] if account else None,
                pass_fds=[handle],
                cwd="/",
                env={"PATH": os.defpath},
                stdin=subprocess.DEVNULL,
                capture_output=True,
                text=True,
            )
        finally:
            os.close(handle)
        if done.returncode:
            raise Refusal(f"{name} failed: {' '.join(done.stderr.split())} (log: {self._folder / 'log'})")


def _server_account() -> pwd.struct_passwd | None:
    """The account to drop to. PostgreSQL refuses to run as root."""
    if os.geteuid() != 0:
        return None
    try:
        return pwd.getpwnam("postgres")
    except KeyError:
        return pwd.getpwnam("nobody")


def _private_folder(folder: Path) -> None:
    account = _server_account()
    if not os.path.lexists(folder):
        folder.mkdir(mode=0o700)
        if account:
            os.chown(folder, account.pw_uid, account.pw_gid)
    found = folder.lstat()
    if found.st_uid != (account.pw_uid if account else os.geteuid()) or found.st_mode & 0o077:
        raise Refusal(f"{folder} must belong to the account that runs PostgreSQL, with mode 0700")


@contextmanager
def _locked(path: Path) -> Iterator[None]:
    with path.open("w") as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        yield


def _installed_binaries() -> Path:
    """conda-forge's PostgreSQL, downloaded once and shared by all of this user's stores."""
    user_cache = Path(os.environ.get("XDG_CACHE_HOME") or "~/.cache").expanduser()
    cache = (Path("/var/cache") if os.geteuid() == 0 else user_cache) / "threatres"
    prefix = cache / f"postgresql-{VERSION}"
    if not (prefix / "complete").exists():
        # The server's account must be able to run what root installs.
        umask = os.umask(0o022)
        try:
            cache.mkdir(parents=True, exist_ok=True)
            with _locked(cache / "lock"):
                _download(prefix, cache / "packages")
        finally:
            os.umask(umask)
    return prefix / "bin"


def _download(prefix: Path, packages: Path) -> None:
    import asyncio

    import rattler

    async def install() -> None:
        records = await rattler.solve(
            ["conda-forge"],
            [f"postgresql {VERSION}.*"],
            gateway=rattler.Gateway(cache_dir=packages),
            virtual_packages=rattler.VirtualPackage.detect(),
        )
        await rattler.install(records, prefix, cache_dir=packages, show_progress=False)

    if (prefix / "complete").exists():
        return
    say(f"Installing PostgreSQL {VERSION} from conda-forge into {prefix}")
    try:
        asyncio.run(install())
    except Exception as error:
        raise Refusal(
            f"cannot download PostgreSQL ({' '.join(str(error).split())}); "
            "set postgres_bin under [storage] in threatres.toml, or THREATRES_DATABASE_URL"
        ) from None
    (prefix / "complete").touch()
