"""Whoever reads the output: it notes every file that it ever sees, and may take them away."""

import contextlib
import os
import re
import threading
from urllib.parse import quote, unquote


def natural(name):
    """Orders 9.csv before 10.csv, and a.csv before a.1.csv."""
    return [int(number) for number in re.findall(r"\d+", name)], name


def read(path):
    with open(path, "rb") as file:
        return file.read()


class Consumer:
    def __init__(self, root, store, takes):
        self.root = root
        self.store = store
        self.takes = takes
        self.stale = {}  # Files from before, which the run is to replace.
        self.sightings = {}  # (name, content) as an ordered set.
        self.taken_count = 0

    def visible(self):
        files = {}
        for folder, folders, names in os.walk(self.root):
            folders[:] = [name for name in folders if name != ".tailrace"]
            for name in names:
                path = f"{folder}/{name}"
                files[path[len(str(self.root)) + 1 :]] = read(path)
        return files

    def look(self):
        files = self.visible()
        for name in sorted(files, key=natural):
            if self.stale.get(name) == files[name]:
                continue
            self.sightings[name, files[name]] = None
            # Taking a file between the link and the unlink that publish it is a documented edge.
            if self.takes and os.stat(self.root / name).st_nlink == 1:
                self._take(name)

    def _take(self, name):
        """By a rename, so that after a power cut the file is either still there or taken."""
        self.store.mkdir(exist_ok=True)
        self.taken_count += 1
        os.rename(self.root / name, self.store / f"{self.taken_count} {quote(name, safe='')}")
        if "/" in name:
            with contextlib.suppress(OSError):
                os.rmdir((self.root / name).parent)

    @contextlib.contextmanager
    def in_background(self):
        done = threading.Event()

        def keep_looking():
            while not done.wait(0.001):
                self.look()

        thread = threading.Thread(target=keep_looking)
        thread.start()
        try:
            yield
        finally:
            done.set()
            thread.join()

    def published(self):
        """All files, taken or not, as (name, content) in the order in which they appeared."""
        self.look()
        files = list(self.visible().items())
        if self.store.exists():
            files += [(unquote(path.name.split(" ")[1]), read(path)) for path in self.store.iterdir()]
        order = {file: index for index, file in enumerate(self.sightings)}
        assert not [name for name, _ in order.keys() - set(files)], "visible files changed or vanished"
        assert not [name for name, _ in set(files) - order.keys()], "old files were not replaced"
        return sorted(files, key=order.get)
