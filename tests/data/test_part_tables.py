"""Tables of parts, columns of masks, and the regions that they give."""

import numpy as np
import pytest
from helpers import ontology_of
from PIL import Image

import cadnn_xai as cx
from cadnn_xai.data.readers.rereading import read_again
from cadnn_xai.data.regions import Regions, mirrored, places_of
from cadnn_xai.places import Place

POINTS = "image,part,x,y\nphotos/a.png,beak,50,10\nphotos/a.png,left wing,10,40\nphotos/b.png,beak,30,20"
ABOUT = "concept,parts\nHooked,beak\nBrown,beak;left wing"


@pytest.fixture
def load(tmp_path):
    """Three pictures of 80x50. Each has a white square where the mask is, at x 44 to 56 and y 4 to 16."""
    (tmp_path / "photos").mkdir()
    pixels = np.zeros((50, 80), np.uint8)
    pixels[4:16, 44:56] = 255
    for name in ("photos/a", "photos/b", "photos/c", "outline"):
        Image.fromarray(pixels).save(tmp_path / f"{name}.png")
    rows = "photos/a.png,1,0,1,outline.png\nphotos/b.png,0,1,0,\nphotos/c.png,0,0,0,outline"
    (tmp_path / "labels.csv").write_text(f"image,Hooked,Brown,Hawk,Lesion\n{rows}")
    ontology = ontology_of(tmp_path, "SubClassOf(:Hooked :Hawk) Declaration(Class(:Brown))")

    def loaded(points=POINTS, about=ABOUT, **options):
        (tmp_path / "parts.csv").write_text(points)
        (tmp_path / "about.csv").write_text(about)
        tables = {"parts": tmp_path / "parts.csv", "concept_parts": tmp_path / "about.csv", "masks": "lesion"}
        return cx.load_dataset(tmp_path / "labels.csv", ontology=ontology, classes=["Hawk"], **tables | options)

    return loaded


@pytest.mark.parametrize(
    "points",
    [
        POINTS,
        "image,part,x,y,image_width,image_height,occluded\na,beak,62.5,20,100,100,\na,left wing,5,20,40,25,0\n"
        "b,beak,30,20,,,no\nb,left wing,3,3,,,yes",
        POINTS.replace("photos/", "").replace(".png", ""),
        POINTS.replace("/", "\\").replace("image,part,x,y", "File name,Keypoint,X,Y").replace(",", ";"),
        "image,part,x,y\na.png,beak,0.625,0.2\na.png,Left_Wing,0.125,0.8\nb.png,beak,0.375,0.4\nb.png,left wing,,",
        "image,part,x,y,visible\na,beak,50,10,1\na,left wing,10,40,2\nb,beak,30,20,1\nb,left wing,0,0,0",
    ],
)
def test_points_follow_a_resize_however_they_are_written(load, points):
    data = load(points, image_shape=(25, 20))
    assert [data.points(row, "beak") for row in range(3)] == [[(12.5, 5.0)], [(7.5, 10.0)], []]
    assert [data.points(row, "left wing") for row in range(3)] == [[(2.5, 20.0)], [], []]


def test_three_decimals_are_no_thousands_beside_other_fractions(load):
    assert load("image,part,x,y\na.png,beak,1.250,30.125", "concept,parts\nHooked,beak").points(0, "beak") == [
        (1.25, 30.125)
    ]


@pytest.mark.parametrize("point", ['"1,198",70.5', '1.198,"70,5"'])
def test_a_fraction_does_not_vouch_for_the_other_mark(load, point):
    with pytest.raises(cx.InputError, match="could be 1198"):
        load(f"image,part,x,y\na.png,beak,{point}")


def test_a_misspelt_part_is_pointed_out_and_a_rare_one_is_not(load):
    with pytest.warns(cx.InputWarning) as caught:
        load(
            POINTS
            + "\nc.png,beek,5,5\nc.png,tail,6,6\na.png,neck,7,7\na.png,leg 2,8,8\nc.png,leg 3,9,9\na.png,beak 2,8,8"
        )
    (warning,) = caught
    assert "line 5: no other row has the part 'beek'. Did you mean 'beak'?" in str(warning.message)


def test_a_reach_is_a_fifth_of_the_diagonal_in_the_files_own_pixels(load):
    regions = Regions(load(image_shape=(100, 80)))  # the points span 40x30, so the reach is 10
    rows, columns = np.nonzero(regions.of(0, Place(("beak",))))
    assert (columns.min(), columns.max(), rows.min(), rows.max()) == (40, 59, 0, 39)
    assert not regions.of(1, Place(("left wing",))).any() and regions.of(2, Place(("left wing",))) is None
    assert regions.of(1, Place(("Lesion",))) is None


def test_a_concept_has_its_parts_or_else_the_mask_or_the_whole_picture(load):
    for about, brown in (("", {"Brown": Place(("Lesion",))}), ("\nBrown,", {})):
        data = load(about=f"attribute,parts\nhooked,Beak{about}")
        assert places_of(data, data.concepts) == {"Hooked": Place(("beak",)), **brown}


def test_a_mirror_swaps_only_whole_words_for_sides():
    parts = ("Left wing", "wingRight", "left_eye", "bright spot", "cleft", "l_ear", "paw R", "lefteye", "RKnee")
    assert mirrored(Place(parts)).parts == (
        "right wing",
        "wingleft",
        "right_eye",
        "bright spot",
        "cleft",
        "r_ear",
        "paw l",
        "righteye",
        "lKnee",
    )


@pytest.mark.parametrize(
    ("tables", "message"),
    [
        (
            {"points": POINTS + "\nphotos/c.png,beak,500,20"},
            r"line 5: 'beak' is outside 'photos/c.png', which is 80x50",
        ),
        ({"points": POINTS + "\nb.png,tail,0,0\nc.png,tail,0,0"}, "lines 5, 6: parts are at 0,0"),
        ({"points": POINTS + "\nc.png,beak,12,"}, "line 5 has 'beak' at"),
        ({"points": "image;part;x;y\na.png;beak;40;1,020"}, "line 2, column 'y': '1,020' could be 1020"),
        ({"points": "image,part,x,y\na.png,beak,1.198,20"}, "line 2, column 'x': '1.198' could be 1198"),
        ({"points": "image,part,x,y\nz.png,beak,1,2"}, "none of the data's images"),
        ({"points": "image,part,column,row\na.png,beak,1,2"}, "needs one column 'x'"),
        ({"points": "image,part,x,y,width,height\na.png,beak,1,2,80,50"}, "a box's or the image's"),
        ({"points": "image,part,x,y,visibility\na.png,beak,1,2,hidden"}, "line 2, column 'visibility' has 'hidden'"),
        ({"about": "concept,parts\nHooked,beek"}, "line 2: no image has a mark for 'beek'. Did you mean"),
        ({"about": "concept,parts\nHoked,beak"}, "line 2: 'Hoked' is no concept"),
        ({"masks": "Lesoin", "ignore": ["Lesion"]}, "no column 'Lesoin'"),
    ],
)
def test_mistakes_are_named(load, tables, message):
    with pytest.raises(cx.InputError, match=message):
        load(**tables)


def test_a_crop_to_the_mask_takes_the_marks_along_at_any_size(load):
    with pytest.warns(cx.InputWarning, match="1 of 3 images have no mask"):
        cropped = load(crop_to_masks=True)
    for data in (cropped, read_again(cropped, (100, 160, 1), "bicubic-128"), read_again(cropped, (50, 80, 1), "crop")):
        white, mask = data.images[0, ..., 0] > 127, data.mask(0, "Lesion")
        assert mask.any(axis=1).mean() == pytest.approx(1 / 1.5, abs=0.04) and (white != mask).mean() < 0.02
        assert data.points(0, "beak")[0] == pytest.approx(np.argwhere(white).mean(axis=0)[::-1] + 0.5, abs=1.5)
        assert data.points(0, "left wing") == [] and (data.images[1] > 127).mean() == pytest.approx(144 / 4_000)


def test_the_edit_hide_covers_a_mask(load):
    data, edit = load(about="concept,parts\nBrown,"), cx.Edit("hide", {"Hooked": None})
    assert edit.reachable(data).tolist() == [0, 2] and edit.applied(data).max(axis=(1, 2, 3)).tolist() == [0, 255, 0]
