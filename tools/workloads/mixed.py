"""Keep CPython and several of its libraries busy for a number of seconds."""
import ast
import difflib
import inspect
import json
import re
import sqlite3
import sys
import time
import zlib

source, db, start = inspect.getsource(difflib), sqlite3.connect(":memory:"), time.time()
db.execute("create table t(a, b)")
while time.time() - start < float(sys.argv[1]):
    tree = ast.parse(source)
    compile(tree, "x", "exec")
    words = re.findall(r"\w+", ast.dump(tree))
    text = json.dumps(sorted(words))
    json.loads(text)
    zlib.compress(text.encode())
    db.executemany("insert into t values(?, ?)", ((w, len(w)) for w in words[:4000]))
    db.execute("select a, count(*) from t group by a").fetchall()
    db.execute("delete from t")
