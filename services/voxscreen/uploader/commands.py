"""What the `voxscreen device` commands do."""

import sqlite3
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from datetime import timedelta
from pathlib import Path

from voxscreen.errors import AudioOverLimit
from voxscreen.results.measures import Channel
from voxscreen.uploader import client, files
from voxscreen.uploader.folder import Folder
from voxscreen.uploader.pairing import DeviceError, Pairing, load_pairing, make_private_folder, save_pairing
from voxscreen.uploader.sender import Ask, Sender
from voxscreen.uploader.spool import Spool

Say = Callable[[str], None]


def pair(state_dir: Path, server: str, code: str, say: Say) -> None:
    # The code works once, so find out first whether the credentials can be kept.
    make_private_folder(state_dir)
    pairing, contact = client.pair(server, code)
    save_pairing(state_dir, pairing)
    say(f"Paired with {server}.")
    if contact.behind_s:
        say(f"This computer's clock is {timedelta(seconds=round(abs(contact.behind_s)))} out. Please set it.")
    with _open_spool(state_dir, pairing) as spool:
        spool.note_contact(contact)
        _set_aside_earlier(spool, say)


def upload(
    state_dir: Path,
    paths: Sequence[Path],
    *,
    voice: Path | None,
    settle_s: float,
    wait_s: float,
    say: Say,
    ask: Ask | None,
) -> bool:
    """Sends the named files and the backlog. False if anything is unsent."""
    pairing = load_pairing(state_dir)
    with _open_spool(state_dir, pairing) as spool, closing(client.Client(pairing)) as api:
        added = [_add_named(spool, named, settle_s, say) for named in _recordings(paths, voice)]
        sender, deadline = Sender(api, spool, say, ask), time.monotonic() + wait_s
        while _is_still(pairing, state_dir):
            if sender.send_next():
                continue
            if not spool.waiting_count() or sender.next_try_at > deadline:
                break
            time.sleep(max(sender.next_try_at - time.monotonic(), 0))
        sender.pass_on_advice(wait_s)
        for name in sender.undecided:
            say(f"{name} has not been checked yet. The clinic will ask if it needs another recording.")
        if waiting := spool.waiting_count():
            say(f"Recordings kept to send later: {waiting}. Run `voxscreen device upload` to try again.")
        elif not paths and not voice:
            say("Nothing is waiting to be sent.")
        return all(added) and not waiting and not sender.refused_count


def watch(state_dir: Path, path: Path, *, settle_s: float, say: Say) -> None:
    """Sends the backlog and each new recording in a folder, until it is interrupted."""
    while True:
        pairing = load_pairing(state_dir)
        with _open_spool(state_dir, pairing) as spool, closing(client.Client(pairing)) as api:
            _set_aside_earlier(spool, say)
            folder = Folder(path, spool, pairing=pairing, settle_s=settle_s, say=say)
            sender = Sender(api, spool, say)
            say(f"Watching {path} for recordings to send to {pairing.server}.")
            while True:
                found = folder.new_recordings()
                # Asked after the files are read: one made after a new pairing is the new patient's.
                if not _is_still(pairing, state_dir):
                    break
                for recording in found:
                    spool.add(recording)
                if not sender.send_next():
                    sender.pass_on_advice(0)
                    time.sleep(min(settle_s / 4, 1))
        say("This machine has been paired anew.")


def _set_aside_earlier(spool: Spool, say: Say) -> None:
    for path in spool.set_aside_earlier_pairings():
        say(f"Never sent under the earlier pairing, and will not be under this one: {path}")


def _is_still(pairing: Pairing, state_dir: Path) -> bool:
    return load_pairing(state_dir) == pairing


def _recordings(paths: Sequence[Path], voice: Path | None) -> list[dict[Channel, Path]]:
    if voice:
        return [{"voice": voice, "egg": paths[0]} if paths else {"voice": voice}]
    found = []
    for path in paths:
        # An .nsp file stands for its whole recording. An EGG named alone goes alone.
        is_whole = path.suffix.casefold() == ".nsp" and path.is_file()
        beside = path.parent.iterdir() if is_whole else (p for p in paths if p.parent == path.parent)
        if (channels := files.by_channel(path, files.other_half(path, beside))) not in found:
            found.append(channels)
    return found


def _add_named(spool: Spool, named: dict[Channel, Path], settle_s: float, say: Say) -> bool:
    read = {}
    for channel, path in named.items():
        try:
            read[channel] = files.read_when_finished(path, settle_s, say)
        except (OSError, AudioOverLimit) as error:
            say(f"{path} was not sent: {f'{error.strerror}.' if isinstance(error, OSError) else error}")
            return False
    recording = files.as_upload(read)
    if not spool.add(recording):
        say(f"{recording.name} was sent before.")
    return True


@contextmanager
def _open_spool(state_dir: Path, pairing: Pairing) -> Iterator[Spool]:
    try:
        with closing(Spool(state_dir, pairing.client_id)) as spool:
            yield spool
    except sqlite3.Error as error:
        raise DeviceError(f"The spool in {state_dir} cannot be used: {error}.") from error
