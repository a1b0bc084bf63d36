"""Reading pictures with boxes."""

import json
import shutil
import struct
import zlib

import pytest
from datasets import load, refusal, write_png
from scenes import (
    HEIGHT,
    NAMES,
    SIDE,
    WIDTH,
    make_scenes,
    save,
    voc_text,
    write_coco,
    write_studio,
    write_voc,
    write_yolo,
)

SCENES = make_scenes()
WRITERS = [write_voc, write_yolo, write_coco, write_studio]


def boxes_of(data):
    """For each picture: the class, the left and the top edge of its boxes, which must be of the usual size."""
    size, pictures = len(data.targets) // len(data.labels), []
    for start in range(0, len(data.targets), size):
        numbers = data.targets[start + 2 : start + 2 + 5 * int(data.targets[start])]
        boxes = [numbers[at : at + 5] for at in range(0, len(numbers), 5)]
        assert all((round(w * WIDTH, 3), round(h * HEIGHT, 3)) == (SIDE, SIDE) for *_, w, h in boxes)
        pictures.append(
            sorted((k, round(x * WIDTH - SIDE / 2, 3), round(y * HEIGHT - SIDE / 2, 3)) for k, x, y, *_ in boxes)
        )
    return pictures


EXPECTED = [sorted(boxes) for pictures in SCENES.values() for *_, boxes in pictures]


def test_the_four_formats_give_the_same_data_set(tmp_path):
    voc, *others = (load(write(tmp_path / write.__name__, SCENES)) for write in WRITERS)
    assert (voc.task["head"], voc.names, voc.shape) == ("objects", NAMES, [HEIGHT, WIDTH, 3])
    assert boxes_of(voc) == EXPECTED and [] in EXPECTED
    assert [len(split) for split in voc.splits] == [12, 4, 4]
    others.append(load(tmp_path / "write_yolo/data.yaml"))
    others.append(load(shutil.make_archive(tmp_path / "coco", "zip", tmp_path / "write_coco")))
    for other in others:
        assert (other.fingerprint, other.splits, other.names) == (voc.fingerprint, voc.splits, voc.names)
        assert "left out" not in other.said


@pytest.mark.parametrize("write", WRITERS)
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_files_as_windows_saves_them(tmp_path, write, encoding):
    for file in write(tmp_path, SCENES).rglob("*.*"):
        if file.suffix != ".png":
            text = file.read_text().replace("../images/", "C:\\data\\images\\").replace("\n", "\r\n")
            file.write_bytes(text.replace('"file_name": "', '"file_name": "D:\\\\old\\\\').encode(encoding))
    assert boxes_of(load(tmp_path)) == EXPECTED


def test_the_layout_of_pascal_voc_itself(tmp_path):
    for split, pictures in SCENES.items():
        for name, rows, boxes in pictures:
            write_png(tmp_path / f"JPEGImages/{len(split) % 3}{split[1]}{name}.png", rows)
            head = "<part><name>head</name><bndbox><xmin>1</xmin></bndbox></part></object>"
            text = voc_text(boxes).replace("</object>", head)
            save(tmp_path / f"Annotations/{len(split) % 3}{split[1]}{name}.xml", text)
        names = "".join(f"{len(split) % 3}{split[1]}{name}\n" for name, *_ in pictures)
        save(tmp_path / f"ImageSets/Main/{split}.txt", names)
    write_png(tmp_path / "SegmentationClass/2r000.png", SCENES["train"][0][1])
    data = load(tmp_path)
    assert boxes_of(data) == EXPECTED
    assert [len(split) for split in data.splits] == [12, 4, 4]
    assert "1 pictures have not been labelled" in data.said


def test_outlines_and_classes_without_a_yaml(tmp_path):
    (write_yolo(tmp_path, SCENES) / "data.yaml").unlink()
    save(tmp_path / "labels/classes.txt", "\n".join(NAMES[::-1]))
    corners = [(8, 8), (8 + SIDE, 10), (10, 8 + SIDE)]
    save(tmp_path / "labels/train/000.txt", "0 " + " ".join(f"{x / WIDTH} {y / HEIGHT}" for x, y in corners))
    assert boxes_of(load(tmp_path)) == [[(1, 8, 8)], *EXPECTED[1:]]


def test_edge_impulses_newer_list_gives_the_splits(tmp_path):
    files = []
    for listed in sorted(write_studio(tmp_path, {key: SCENES[key] for key in ("train", "test")}).glob("*/*.labels")):
        for name, boxes in json.loads(listed.read_text())["boundingBoxes"].items():
            files.append({"path": f"{len(files):02}.png", "category": listed.parent.name, "boundingBoxes": boxes})
            (listed.parent / name).rename(tmp_path / files[-1]["path"])
        listed.unlink()
    save(tmp_path / "info.labels", json.dumps({"files": files}))
    data = load(tmp_path)
    assert boxes_of(data) == EXPECTED[:12] + EXPECTED[16:]
    assert data.splits[2] == [12, 13, 14, 15]


def store_turned(path, rows, orientation):
    """Writes the pixels that EXIF's orientation turns into these rows. Returns how an upright box is stored."""

    def stored(x, y, side):
        x, y = (y, x) if orientation > 4 else (x, y)
        return (
            width - side - x if orientation in (2, 3, 7, 8) else x,
            height - side - y if orientation in (3, 4, 6, 7) else y,
        )

    width, height = (HEIGHT, WIDTH) if orientation > 4 else (WIDTH, HEIGHT)
    pixels = {stored(x, y, 1): rows[y][3 * x : 3 * x + 3] for y in range(HEIGHT) for x in range(WIDTH)}
    write_png(path, [b"".join(pixels[x, y] for x in range(width)) for y in range(height)])
    exif = b"eXIf" + b"MM\0*" + struct.pack(">IHHHIHHI", 8, 1, 0x112, 3, 1, orientation, 0, 0)
    png = path.read_bytes()
    path.write_bytes(
        png[:33] + struct.pack(">I", len(exif) - 4) + exif + struct.pack(">I", zlib.crc32(exif)) + png[33:]
    )
    return stored, (width, height)


@pytest.mark.parametrize("drawn_on", ["stored", "upright"])
def test_boxes_follow_the_turn_of_exif(tmp_path, drawn_on):
    plain = load(write_voc(tmp_path, SCENES))
    for index, (name, rows, boxes) in enumerate(SCENES["train"]):
        stored, size = store_turned(tmp_path / f"train/{name}.png", rows, index % 8 + 1)
        if drawn_on == "stored":
            save(tmp_path / f"train/{name}.xml", voc_text([(kind, *stored(x, y, SIDE)) for kind, x, y in boxes], size))
    turned = load(tmp_path)
    assert boxes_of(turned) == EXPECTED
    assert turned.values == plain.values


def test_boxes_of_pictures_that_were_scaled_since(tmp_path):
    boxes = [(kind, 3 * x, 3 * y) for kind, x, y in SCENES["train"][0][2]]
    save(write_voc(tmp_path, SCENES) / "train/000.xml", voc_text(boxes, (3 * WIDTH, 3 * HEIGHT), 3 * SIDE))
    assert boxes_of(load(tmp_path)) == EXPECTED


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("0 0.5 0.5 0 0.1", "is not above 0"),
        ("0 0.5 nan 0.1 0.1", "is no number"),
        ("0 0.5 0.5", "is missing"),
        ("2 0.5 0.5 0.1 0.1", "no class"),
        ("0 20 12 6 6", "outside the picture"),
    ],
)
def test_a_bad_box_is_named_and_many_stop_the_run(tmp_path, line, cause):
    file = write_yolo(tmp_path, SCENES) / "labels/train/001.txt"
    good = file.read_text()
    file.write_text(f"{good}{line}\n")
    data = load(tmp_path)
    assert boxes_of(data) == EXPECTED
    assert "train/001.txt: line 4" in data.said and cause in data.said
    file.write_text(good + f"{line}\n" * 9)
    assert "9 of the" in refusal(tmp_path)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (
            '<!DOCTYPE a [<!ENTITY x "red">]><annotation><object><name>&x;</name></object></annotation>',
            "never expanded",
        ),
        ('<!DOCTYPE a [<!ENTITY x SYSTEM "000.xml">]><annotation>&x;</annotation>', "never expanded"),
        ('<!DOCTYPE a SYSTEM "a.dtd"><annotation>&x;</annotation>', "never expanded"),
        ("<annotation>\n<object></annotation>", "line 2: mismatched tag"),
        ("<annotation>" + "<a>" * 40, "32 deep"),
        (voc_text([(0, 1, 1)] * 10001), "up to 10,000 boxes"),
    ],
    ids=range(6),
)
def test_xml_that_is_refused(tmp_path, text, cause):
    save(write_voc(tmp_path, SCENES) / "train/003.xml", text)
    said = refusal(tmp_path)
    assert "train/003.xml" in said and cause in said


def test_the_task_can_be_set_either_way(tmp_path):
    write_voc(tmp_path / "boxes", {"one": SCENES["train"], "other": SCENES["train"][::-1]})
    assert load(tmp_path / "boxes", task="classification").names == ["one", "other"]
    for file in tmp_path.rglob("*.xml"):
        file.unlink()
    assert "found no pictures with boxes" in refusal(tmp_path / "boxes", task="objects")


def test_copies_stay_in_one_split(tmp_path):
    pictures = make_scenes(40)["train"]
    copies = [(f"{index:03}x{name}", rows, boxes) for index, (name, rows, boxes) in enumerate(pictures[::-1])]
    data = load(write_voc(tmp_path, {"all": pictures + copies}))
    held = [{data.origins[row][-7:] for row in split} for split in data.splits]
    assert all(held) and sum(map(len, held)) == 40
