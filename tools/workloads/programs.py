"""Twelve of Debian's own programs, as people run them, and the inputs that they need."""
import pathlib
import random
import shlex

FREQUENCY = 999
PLAIN = ("-F", str(FREQUENCY), "--call-graph", "dwarf")  # As most users record.
COMMANDS = {
    "sqlite3": 'sqlite3 :memory: "with recursive c(x) as (select 1 union all select x+1 from c '
               'where x<1500000) select count(*), sum(length(h)) '
               'from (select hex(randomblob(8)) h from c order by 1)"',
    "openssl": "openssl speed -seconds 1 -bytes 8192 rsa2048 sha256 aes-128-cbc ecdsap256",
    "ripgrep": r"rg -c -i '\w+_\w+lock\w*' /usr/include /usr/lib/gcc /usr/share/go-1.19",
    "ruby": "ruby -e 'h={}; 3_000_000.times{|i| h[\"k#{i%50000}\"]=[i].map{|x|x*2}.sum}'",
    "php": "php -r '$a=[];for($i=0;$i<6000000;$i++){$a[md5($i%9000)]=preg_match(\"/1.*2/\",$i);}'",
    "ocamlopt": "ocamlopt -c big.ml",
    "gofmt": "gofmt -l /usr/share/go-1.19/src/net /usr/share/go-1.19/src/cmd/compile",
    "shellcheck": "shellcheck big.sh",
    "clang": "clang -O2 -c big.c -o /dev/null",
    "x264": "x264 --quiet --threads 2 --input-res 640x360 --preset slower -o /dev/null "
            "--demuxer raw video.yuv",
    "imagemagick": "convert -size 1500x1500 plasma: -blur 0x6 -resize 50% null:",
    "luajit": "luajit -e 'local t={} for i=1,2e7 do t[i%5000+1]=tostring(i%100000):upper() end'",
}

# A function for each number, which takes the place of @.
SOURCES = {
    "big.ml": (1500, "let f@ l = List.fold_left (fun a x -> match x mod 5 with 0 -> a+@ | 1 -> a*x"
                     " | _ -> a-x) 0 (List.map (fun y -> y+@) l)"),
    "big.c": (300, "int f@(int *a, int n) { int s = 0; for (int i = 0; i < n; i++)"
                   " for (int j = 0; j < 8; j++) s += a[i+j] * @ ^ (s >> j); return s; }"),
    "big.sh": (600, 'f@() { for x in "$1" a b; do if [ -e "$x" ]; then echo "${x%.c}" | sort; fi;'
                    " done; }"),
}
WIDTH, HEIGHT, FRAMES = 640, 360, 100


def command(program: str) -> list[str]:
    return shlex.split(COMMANDS[program])


def write_inputs(folder: pathlib.Path) -> None:
    if (folder / "video.yuv").exists():
        return
    for name, (count, line) in SOURCES.items():
        (folder / name).write_text("".join(f"{line.replace('@', str(i))}\n" for i in range(count)))
    noise = random.Random(1)
    picture = bytes((x * 7 // 9 + noise.randrange(24)) % 256 for x in range(WIDTH * HEIGHT * 2))
    # Each frame is the one before, moved by a row and three pixels.
    (folder / "video.yuv").write_bytes(b"".join(
        picture[i * (WIDTH + 3):][:WIDTH * HEIGHT * 3 // 2] for i in range(FRAMES)))
