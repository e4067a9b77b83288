"""The rules of docs/text.md: each kind of text is read as it was meant, or refused with what settles it."""

import bz2
import gzip
import io
import json
import lzma
import shlex
import subprocess
import zipfile
from pathlib import Path

import numpy as np
import pytest
from program import command_line, read, refused, run, write


def save(text, name="in"):
    Path(name).write_bytes(text if isinstance(text, bytes) else text.encode())
    return name


def output(*arguments, **options):
    run(*arguments, "-o", "out.h5", "--force", **options)
    return read("out.h5")


def labels(data, noun):
    ids = data[f"{noun}_ids"].tolist()
    names = [name.decode() for name in data[f"{noun}_names"]] if f"{noun}_names" in data else ids
    return dict(zip(ids, names, strict=True))


def events(data):
    items = labels(data, "item")
    sequences = np.split(data["values"], data["offsets_0"][1:-1])
    return {user: [items[i] for i in row] for user, row in zip(labels(data, "user").values(), sequences, strict=True)}


BY_NUMBER = "--user 1 --item 2"
LOGS = [
    ("uid,iid\nnull,1\nNaN,2\n6,3\n", "--skip-bad-lines", {6: [3]}),
    ("uid,iid\nNone,1\n-,2\nal,3\n", "--missing - --skip-bad-lines", {"None": [1], "al": [3]}),
    ("uid,iid\n0,1\n6,3\n", "--missing 0 --skip-bad-lines", {6: [3]}),
    ("uid,iid,stars\n1,1,NA\n1,2,2\n1,3,\n", "--where stars<3", {1: [2]}),
    ("uid:token,iid:token\n2e+05,1.5e+07\n", "", {200000: [15000000]}),
    (";0;1\n0;5;6\n", "--user 2 --item 3", {5: [6]}),
    ("0,1\n0,2\n1,1\n", BY_NUMBER, {0: [1, 2], 1: [1]}),
    ("al,fig\nbo,7\ncy,nut\n", BY_NUMBER + " --header no", {"al": ["fig"], "bo": ["7"], "cy": ["nut"]}),
    ("uid,iid\n1,5\n# a, b\n1,6\n", "", {1: [5, 6]}),
    ("uid,iid\n1,10\n1,20\n1,30\n1,4B\n1,5C\n", "", {1: ["10", "20", "30", "4B", "5C"]}),
    ('uid,iid\n1,"a\\", b"\n1,"12\\""\n1,"c:\\"\n', "", {1: ['a", b', '12"', "c:\\"]}),
    ('uid,note,iid\n1,"a,2\n1,b",3\n', "--quotes no", {1: [2, 3]}),
    ('uid,iid,note\n1,2,"a\nb, c, d"\n', "", {1: [2]}),
    (b"uid,iid,note\n1,2,\xe9\n", "", {1: [2]}),
    ("7 3 1 2\n8\n9 4\n", "--sequences", {7: [3, 1, 2], 9: [4]}),
    ("7\t" + " ".join(map(str, range(3000))), "--sequences", {7: [*range(3000)]}),
    ("7," + ",".join(map(str, range(3000))), "--sequences", {7: [*range(3000)]}),
    ("al,Big Fish,Up\nbo,Big Fish\n", "--sequences", {"al": ["Big Fish", "Up"], "bo": ["Big Fish"]}),
    ("uid,iid\n1,\"['a b', 'c']\"\n", "--sequences", {1: ["a b", "c"]}),
    ("1 2 3 NA 4\n5 6\n", "--sequences --skip-bad-lines", {5: [6]}),
    ('{"uid": 1, "items": [5, 6], "ts": [9, 8]}\n', "--sequences", {1: [6, 5]}),
    ('{"x":{"uid":"}"},"uid":"\\u00e9\\ud83d\\ude00","iid":"4"}\r\n\n{"iid":5,"uid":"é😀"}', "", {"é😀": [4, 5]}),
    ('# from the shop, in March\n{"uid":1,"iid":2}\n# {"uid":1,"iid":9}\n{"uid":1,"iid":3}\n', "", {1: [2, 3]}),
    ('{"uid":1,"iid":2}\n{"uid":1,"iid":3,"buy":true}\n', "--where buy=true", {1: [3]}),
]


@pytest.mark.parametrize(("text", "options", "expected"), LOGS, ids=range(len(LOGS)))
def test_logs(text, options, expected):
    assert events(output("import", save(text), *shlex.split(options))) == expected


@pytest.mark.parametrize(
    ("time", "options", "expected"),
    [
        ("1.6E9", "", 1600000000),
        ("20200102.0", "", 1577923200),
        ("2020010203", "--time-format %Y%m%d%H", 1577934000),
        ("2012020", "--time-format %d%m%Y", 1577923200),
        ("2020010203", "--time-unit s", 2020010203),
        ("43832.354166667", "--time-unit days --where ts>2020-01-02", 1577953800),
        ("2.1.2020 1:00:00.5 PM GMT", "--time-format '%d.%m.%Y %I:%M:%S.%f %p %Z'", 1577970000500),
    ],
)
def test_times(time, options, expected):
    assert output("import", save(f"uid,iid,ts\n1,2,{time}\n"), *shlex.split(options))["times"].tolist() == [expected]


def zipped(member):
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as file:
        file.writestr(member, "1")
    return archive.getvalue()


MEMBER = gzip.compress(b"uid,iid\n1,2\n")
REFUSALS = [
    ("uid,iid\nal,1\nn/a,2\n", "", "line 3: the user is 'n/a'"),
    ("al,fig\nbo,7\ncy,nut\n", BY_NUMBER, "--header"),
    ("0,1,2\n5,6,7\n", BY_NUMBER, "--header"),
    ("oops\n1,2\n3,4\n", BY_NUMBER, "line 1: has 1 field"),
    ("uid,iid,ts\n1,2,1.57792e+09\n", "", "rounded"),
    ("uid,iid,ts\n1,2,202001020304\n", "", "--time-format '%Y%m%d%H%M'"),
    ("uid,iid,ts\n1,2,12312020\n1,2,1152021\n", "", "--time-format '%m%d%Y'"),
    ("uid,iid,ts\n1,2,311220\n", "", "--time-format '%d%m%y'"),
    ("uid,iid,ts\n1,2,43832\n", "--where ts>=2020-01-01", "--time-unit days"),
    ("uid,iid,ts\n1,2,0\n1,2,3\n", "--counts --bucket 1d", "--time-unit"),
    ("uid,iid,ts\n1,2,2.1.20\n", "--time-format %d.%m.%Y", "%y"),
    ("uid,iid,ts\n1,2,2020 CET\n", "--time-format '%Y %Z'", "%Z is only"),
    (b"uid,iid\n\xc0\xaf,1\n", "", "UTF-8"),
    ('uid,note,iid\n1,"a,2\n1,b",3\n', "", "--quotes"),
    ("1,2,3\n4,5\n6,7,8,9\n", BY_NUMBER, "--sequences"),
    ("uid\tiid\n1\tA1 B2\n", "", "--sequences"),
    ('{"uid":1,"iid":[2]}\n', "", "--sequences"),
    ('{"uid":1,"iid":2}\n{"uid":1,"iid":"3\n', "", "line 2: is not one JSON object"),
    ('{"uid":1,"iid":2}\n{"uid":1,"iid":2}{"uid":1,"iid":3}\n', "", "line 2: is not one JSON object"),
    ('{"uid":1,"iid":2}\n{"uid":null,"iid":2}\n', "", "line 2: the user is empty"),
    (MEMBER + b"\0" + MEMBER[1:], "--skip-bad-lines", "damaged"),
    (MEMBER + b"more", "", "damaged"),
    (MEMBER + MEMBER[:1], "", "cut short"),
    (zipped("log.csv"), "", "unzip -p"),
    (zipped("xl/workbook.xml"), "", "Excel"),
    (bz2.compress(b"1"), "", "bzip2 -dc"),
    (lzma.compress(b"1"), "", "xz -dc"),
    (b"\x28\xb5\x2f\xfd\x24\x01", "", "zstd -dc"),
    (b"PAR1\x15\x00", "", "from_parquet"),
]


@pytest.mark.parametrize(("text", "options", "words"), REFUSALS, ids=range(len(REFUSALS)))
def test_logs_that_are_refused(text, options, words):
    assert words in refused("import", save(text), *shlex.split(options), "-o", "out.h5")


def test_import_says_what_it_chose_for_standard_input():
    log = gzip.compress(b"Sales\nsku;uid;ts\nA;1;1577923200000\nB;1;1578009600000\n")
    command = command_line("import", "-", "--json", "-o", "out.h5")
    done = subprocess.run(command, input=log, capture_output=True, check=True)
    report = json.loads(done.stdout)
    (file,) = report["files"]
    assert (file["separator"], file["header"], file["title_lines"]) == (";", True, 1)
    assert file["columns"]["item"] == {"column": 1, "name": "sku", "type": "text"}
    assert (report["time_unit"], report["last_time"]) == ("ms", "2020-01-03T00:00:00Z")
    assert b"time: column 3 (ts), milliseconds" in done.stderr


def rows(option, source):
    write("rows.h5", values=np.arange(5.0))
    return ["slice", "rows.h5", option, f"0={source}"]


@pytest.mark.parametrize(
    "text",
    [
        "(4, 0, 2)",
        "[4 0 2]",
        'sep=,\nRows\n""\nrow\n4\n0\n2',
        "4;0|2 # three",
        '"","x"\n"1",4\n"2",0\n"3",2',
        '"x"\n"1" 4\n"2" 0\n"3" 2',
        ",0\n7,4\n8,0\n9,2",
        "Top 3\nrow\n4\n0e0\n2.0",
    ],
)
def test_lists(text):
    assert output(*rows("--take", save(gzip.compress(text.encode()))))["values"].tolist() == [4, 0, 2]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("array([1,\n 2])", "line 1"),
        ("rows: 1 2\n3", "line 1"),
        ("[1] 3 4", "position"),
        ("ACTB\nCD4\n3", "line 2"),
        ("ACTB", "line 1"),
        ("1,,2", "field 2 is empty"),
        ('1\n""\n2', "line 2"),
        ("1 0 0 1 1", "--mask"),
    ],
)
def test_lists_that_are_refused(text, words):
    assert words in refused(*rows("--take", save(text)), "-o", "out.h5")


def test_masks():
    mask = [1, 0, 0, 1, 0]
    np.save("mask.npy", mask)
    for source in ("mask.npy", write("mask.h5", mask=np.uint8(mask)), save("keep\n1\n0\n0\n1\n0\n")):
        assert output(*rows("--mask", source))["values"].tolist() == [0, 3]
        assert "--mask" in refused(*rows("--take", source), "-o", "no.h5")
    assert "element 1 is 256" in refused(*rows("--mask", save("1 256 0 0 0")), "-o", "no.h5")
    assert "mask of length 2" in refused(*rows("--mask", save("1 0")), "-o", "no.h5")


def vectors(*arguments):
    tree = output("tree", "build", *arguments)
    leaves = tree["embeddings"][tree["travel"][:, -1]].tolist()
    return dict(zip(labels(tree, "item").values(), leaves, strict=True))


@pytest.mark.parametrize(
    "text",
    [
        "3 2\n</s> 9 9\nb,c 0.5 1\n7 2 4\n",
        'id,0,1\n"b,c",0.5,1\n7,2,4\n',
        "b,c;0,5;1\n7;2;4\n",
        "b,c\t[0.5, 1]\n7\t[2, 4]\n",
    ],
)
def test_embeddings_with_text_ids(text):
    assert vectors(save(text), "--method", "kmeans") == {"b,c": [0.5, 1], "7": [2, 4]}


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("1,40,0.5,0.5\n2,17,1.5,0.5\n", "number the rows"),
        ("0,pen,0.5\n", "column"),
        ("4,(0.5),1\n", "'(0.5)' is not a number"),
        ("4,0.5\n7,1.5\nSum,2.0\n", "line 3 has the only id that is a word"),
        ("id,x,y\n4,0.5,\n", "header has 3 columns"),
        ("pen,NA,NA\nink,1,2\n", "line 1"),
        ("5:0.5,1.5\n7:2.5,0.5\n", "end in a colon and a number"),
        ("5 2\n1 0.5 0.5\n", "announces 5"),
    ],
)
def test_embeddings_that_are_refused(text, words):
    assert words in refused("tree", "build", save(text), "--method", "kmeans", "-o", "out.h5")


def test_names_reach_from_a_log_to_a_list():
    run("import", save("uid,iid\n1,red ink\n1,pen\n1,2\n"), "-o", "events.h5")
    expected = {"2": [3], "pen": [1], "red ink": [2]}
    np.save("vectors.npy", [[1.0], [2.0], [3.0]])
    assert vectors("vectors.npy", "--method", "kmeans", "--ids", save("name\npen\nred ink\n2\n")) == expected
    embeddings = save("pen,1\nawl,9\nred ink,2\n2,3\n")
    assert vectors("events.h5", "--method", "category", "--embeddings", embeddings) == expected
    Path("out.h5").rename("tree.h5")
    leaves = read("tree.h5")["travel"][:, -1]
    command = ["tree", "map", "in", "--tree", "tree.h5"]
    for text in ("red ink\n2\n", ",iid\n0,red ink\n1,2\n", "['red ink', '2']", "3 1"):
        save(text)
        assert output(*command)["values"].tolist() == leaves[[2, 0]].tolist()
    save("red ink\n2\n")
    assert output(*command, "--io", "parallel", ranks=2)["values"].tolist() == leaves[[2, 0]].tolist()
    for text, words in {"pin\npen": "line 1: no item is named 'pin'", "2": "quotes", "0,3\n1,3\n2,1": "rows"}.items():
        save(text)
        assert words in refused(*command, "-o", "no.h5")


def test_a_table_of_one_row_is_no_list():
    write("table.h5", x=np.arange(9))
    Path("one.csv").write_text("index,weight\n5,1\n")
    assert "is a table of one row" in refused("slice", "table.h5", "--take", "0=one.csv", "-o", "out.h5")
