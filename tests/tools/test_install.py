"""What `make install` and `make deb` deliver."""
import re

from tests.support import harness


class Installing(harness.TestCase):
    def make(self, *arguments):
        """In a build folder of its own, which holds what the real one has built."""
        build = self.scratch / "build"
        for name in "reflame", "manual.man", "manual.bash", "manual.zsh":
            self.write(build / name, (harness.BUILD / name).read_bytes())
        self.execute("make", "-C", harness.ROOT, "--assume-old=all", f"BUILD={build}",
                     "MAKE=make --assume-old=all", *arguments)

    def installed(self, root):
        return sorted(str(path.relative_to(root)) for path in root.rglob("*") if path.is_file())

    def test_install_and_uninstall(self):
        stage = self.scratch / "a stage"
        self.make("install", f"DESTDIR={stage}", "PREFIX=/opt/r")
        self.assertEqual(self.installed(stage / "opt/r"), [
            "bin/reflame", "bin/reflame-slurm", "share/bash-completion/completions/reflame",
            "share/man/man1/reflame.1", "share/zsh/site-functions/_reflame"])
        self.assertIn("<svg", self.execute(stage / "opt/r/bin/reflame", input="a 1\n").stdout)
        self.make("uninstall", f"DESTDIR={stage}", "PREFIX=/opt/r")
        self.assertEqual(self.installed(stage), [])

    def test_the_package(self):
        harness.need("dpkg-deb", "dpkg-shlibdeps")
        self.make("deb")
        package, = (self.scratch / "build").glob("reflame_*.deb")
        self.assertIn("libdw1", self.execute("dpkg-deb", "--field", package, "Depends").stdout)
        self.execute("dpkg-deb", "--extract", package, "root")
        self.assertIn("usr/share/man/man1/reflame.1.gz", self.installed(self.scratch / "root"))
        self.assertIn("<svg", self.execute("root/usr/bin/reflame", input="a 1\n").stdout)

    def test_a_packager_has_the_last_word_on_flags(self):
        def commands(*variables):
            return self.execute("make", "-C", harness.ROOT, "-n", f"BUILD={self.scratch}",
                                self.scratch / "reflame", *variables).stdout

        self.assertRegex(commands(), r"(?s)-fstack-protector-strong.*FORTIFY.*-z,relro,-z,now")
        own = commands("CFLAGS=-O1 -fno-stack-protector", "CPPFLAGS=-D_FORTIFY_SOURCE=3",
                       "LDFLAGS=-Wl,-z,lazy")
        self.assertRegex(own, r"(?s)-strong[^\n]*-fno-stack-protector.*-z,now[^\n]*-z,lazy")
        self.assertNotIn("_FORTIFY_SOURCE=2", own)
        self.assertNotIn("-fstack-protector", commands("HARDEN="))


class Manual(harness.TestCase):
    def test_the_man_page_is_clean_and_has_every_option(self):
        page = harness.BUILD / "manual.man"
        done = self.execute(harness.need("groff"), "-ww", "-man", "-Tascii", "-P-cbou", page)
        self.assertEqual(done.stderr, "")
        for command in "svg", "report":
            for option in re.findall(r"^  (--[\w-]+)", self.reflame(command, "-h").stdout, re.M):
                self.assertIn(option, done.stdout)

    def test_bash_completion(self):
        self.write("folder/x", "")
        self.write("flame.data", "")
        for words, expected in [
            ("f", ["flame.data", "fold", "folder"]),
            ("help fo", ["fold"]),
            ("fold --sym", ["--symbol-dir", "--symbol-versions", "--symfs"]),
            ("--titl", ["--title"]),
            ("fold --titl", []),
            ("fold --weight s", ["samples"]),
            ("fold --weight = w", ["wall"]),
            ("fold --sysroot f", ["folder"]),
            ("fold fl", ["flame.data"]),
        ]:
            done = self.execute(
                "bash", "-c", 'source "$0"; COMP_WORDS=(reflame "$@"); COMP_CWORD=$#; _reflame;'
                'echo "${COMPREPLY[@]}"', harness.BUILD / "manual.bash", *words.split())
            self.assertEqual(sorted(done.stdout.split()), expected, words)

    def test_zsh_completion(self):
        self.write("functions/_reflame", (harness.BUILD / "manual.zsh").read_bytes())
        self.write(".zshrc", "fpath=(~/functions $fpath); autoload compinit; compinit -u -D\n"
                   "reflame() { print -r -- got:${*}:end }\n")
        typist = r"""zmodload zsh/zpty; zpty shell zsh -d -i
            for line in "$@"; do
                zpty -w shell "reflame $line"; zpty -r shell text '*got:*:end*'; print -r -- $text
            done"""
        done = self.execute(harness.need("zsh"), "-fc", typist, "zsh",
                            "rep\t", "fold --wei\tsa\t", "--subt\tx", env={"TERM": "vt100"},
                            timeout=30)
        self.assertEqual(re.findall("got:(.*):end", done.stdout),
                         ["report", "fold --weight=samples", "--subtitle=x"])
