import pytest

from nmfx.errors import InputError
from nmfx.io.ratings import read_ratings, read_titles

BODY = "007,10,4.5\n7,10,0\nNA,20,3\n"
CLEAN = "user,item,rating\n" + BODY
ROWS = [("007", "10", 4.5), ("7", "10", 0), ("NA", "20", 3)]


@pytest.fixture
def saved(tmp_path):
    def saved(text):
        (path := tmp_path / "ratings.csv").write_bytes(text.encode())
        return path

    return saved


def rows(ratings):
    values = [None] * len(ratings) if ratings.values is None else ratings.values
    triples = zip(ratings.users, ratings.items, values, strict=True)
    return [(ratings.user_ids[user], ratings.item_ids[item], value) for user, item, value in triples]


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        BODY,
        BODY.replace(",", "::").replace("\n", "::978300760\n"),
        BODY.replace(",", "\t"),
        BODY.replace(",", " "),
        CLEAN.replace(",", ";").replace(".", ","),
        "\ufeffOur ratings\r\n\r\n" + CLEAN.replace("\n", "\r\n"),
        "0,1,2\n" + BODY,
        "V1,V2,V3\n" + BODY,
        "user,game,playtime\n" + BODY,
        "user,item,vote\n" + BODY,
        "Kunde,Buch,Note\n" + BODY,
        "Stars,Timestamp,Movie ID,userId\n4.5,1,10,007\n0,2,10,7\n3,3,20,NA\n",
        ",user,item,rating\n0,007,10,4.5\n1,7,10,0\n2,NA,20,3\n",
        "007,10,2020-01-02,4.5\n7,10,2020-01-02,0\nNA,20,2020-01-02,3\n",
        "user,item,rating\n7,10,5\n" + BODY,
    ],
)
def test_ratings_as_people_save_them_are_the_same(saved, text):
    assert rows(read_ratings(saved(text))) == ROWS


@pytest.mark.parametrize(
    "text",
    ["ann,tea\nbo,tea\n", "customer,product\nann,tea\nbo,tea\n", "ann,tea,978300760\nbo,tea,978300761\n"],
)
def test_plain_interactions_have_no_values(saved, text):
    assert rows(read_ratings(saved(text))) == [("ann", "tea", None), ("bo", "tea", None)]


def test_a_dislike_is_not_an_interaction(saved):
    assert rows(read_ratings(saved("user,item,ok\na,x,True\nb,x,False\n"))) == [("a", "x", 1), ("b", "x", 0)]


def test_columns_can_be_named_or_numbered(saved):
    path = saved("a,b,c,d\n9,tea,ann,4\n8,tea,bo,5\n")
    with pytest.raises(InputError, match="no column 'e'"):
        read_ratings(path, ["c", "e"])
    assert rows(read_ratings(path, ["C", "b", "4"])) == [("ann", "tea", 4), ("bo", "tea", 5)]


def test_a_row_without_a_rating_is_named(saved, caplog):
    assert rows(read_ratings(saved(CLEAN + "8,30,\n"))) == ROWS
    assert "lines 5" in caplog.text


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CLEAN + "8,30,good\n", "line 5: 'good' is not a number"),
        (CLEAN + "8,30,inf\n", "line 5: the rating inf"),
        (CLEAN + ",30,1\n", "line 5: the user is empty"),
        ("ann,tea,4 stars\nbo,tea,5 stars\n", "line 1: '4 stars' is not a number"),
        ("user,item,price,quantity\n1,2,3,4\n", "which column holds the rating"),
        ("user,item,price\n1,2,39.5\n", "which column holds the rating"),
        ("order,shopper,product\n1,ann,tea\n", "which columns hold the user and the item"),
        ("user,item,liked\nann,tea,no\n", "'no' is not a number"),
        ("user,a,b,c,d,e,f\n1,2,3,4,5,1,2\n", "which columns hold the user and the item"),
        ("user,item,rating\n", "holds no ratings"),
    ],
)
def test_a_fault_is_named(saved, text, message):
    with pytest.raises(InputError, match=message):
        read_ratings(saved(text))


@pytest.mark.parametrize(
    "text",
    [
        'movieId,title,genres\n1,"Up, Up",A|B\n2,Heat,A|C\n',
        "1::Up, Up::A|B\n2::Heat::A|C\n",
        "isbn;author name;book name\n1;A;Up, Up\n2;B;Heat\n",
        "1|Up, Up|1995\n2|Heat|1996\n",
        "Name\tYear\tID\nUp, Up\t1995\t1\nHeat\t1996\t2\n",
    ],
)
def test_titles(saved, text):
    assert read_titles(saved(text)) == {"1": "Up, Up", "2": "Heat"}
