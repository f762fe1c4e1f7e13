"""Which code a target means, and which commits shaped it."""

import pytest

from pillbox.git.repository import Repository
from pillbox.history.targets import Target, locate
from pillbox.history.why import shaped
from tests.project import refused

TOTAL = """\
def total(items, discount):
    subtotal = sum(item.price for item in items)
    label = format_price(subtotal, 'EUR')
    return subtotal - discount, label
"""
SHIPPING = """\
def shipping(weight):
    return weight * 2
"""
CART = f"{TOTAL}\n\n{SHIPPING}"
CLASSES = "class Cart:\n    def add(self):\n        pass\n\n\nclass Order:\n    def add(self):\n        pass\n"


def ask(project, given, limit=10, prefix=""):
    root = project.path / prefix
    target = locate(given, root)
    return shaped(Repository.around(root), project.git("rev-parse", "HEAD"), target, limit)


def why(project, given, **options):
    """The subjects of the commits."""
    ids = ask(project, given, **options)
    return [project.git("log", "-1", "--format=%s", "--no-show-signature", "--encoding=UTF-8", id) for id in ids]


def edit(project, old, new, message=None, path="cart.py"):
    assert old in project.text(path)
    project.write(path, project.text(path).replace(old, new))
    return project.commit(message) if message else None


@pytest.fixture
def shop(project):
    project.write("cart.py", CART)
    project.commit("Add")
    edit(project, "item.price", "item.net_price", "Net")
    edit(project, "* 2", "* 3", "Ship")
    edit(project, "- discount", "- abs(discount)", "Abs")
    return project


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        ("src/shop.py", Target("src/shop.py")),
        ("shop.py:3", Target("src/shop.py", (3, 3), "Cart.add")),
        ("shop.py#L1-L3", Target("src/shop.py", (1, 3), "Cart")),
        ("shop.py:3-99", Target("src/shop.py", (3, 8))),
        ("shop.py::Order::add", Target("src/shop.py", None, "Order.add")),
        ("run.sh#deploy", Target("run.sh", (2, 2), "deploy")),
        ("gone.py#old", Target("gone.py", None, "old")),
        ("src/", Target("src")),
        (".", Target(".")),
    ],
)
def test_a_target_is_written_as_a_citation_is(project, given, expected):
    project.write("src/shop.py", CLASSES)
    project.write("run.sh", "# We deploy here.\ndeploy() {\n  true\n}\n")
    assert locate(given, project.path) == expected


@pytest.mark.parametrize(
    ("given", "code", "advice"),
    [
        (" ", "validation_error", "Name a file"),
        ("../other.py", "validation_error", "outside the project"),
        ("shop.py", "validation_error", "a/shop.py, b/shop.py"),
        ("a/shop.py:9", "validation_error", "ends at line 8"),
        ("a/shop.py:0", "validation_error", "counted from 1"),
        ("a:3", "validation_error", "is a folder"),
        ("a/shop.py#add", "validation_error", "Cart.add, Order.add"),
        ("a/shop.py#Ordr", "not_found", "Did you mean Order"),
        ("notes.txt#absent", "not_found", "Give a line"),
    ],
)
def test_an_unclear_target_is_refused_with_advice(project, given, code, advice):
    project.write("a/shop.py", CLASSES)
    project.write("b/shop.py", CLASSES)
    project.write("notes.txt", "Nothing.\n")
    with refused(code, advice):
        locate(given, project.path)


def test_a_file_a_symbol_and_a_line_each_have_their_own_commits(shop):
    assert why(shop, "cart.py") == ["Abs", "Ship", "Net", "Add"]
    assert why(shop, "cart.py#total") == ["Abs", "Net", "Add"]
    assert why(shop, "cart.py:2") == ["Net", "Add", "Abs"]


def test_a_long_history_still_ends_with_the_introduction(shop):
    assert why(shop, "cart.py", limit=2) == ["Abs", "Add"]
    assert why(shop, "cart.py#total", limit=2) == ["Abs", "Add"]
    assert why(shop, ".", limit=2) == ["Abs", "Start"]


def test_a_new_function_does_not_inherit_the_past_of_the_one_it_replaced(shop):
    edit(shop, "def shipping(weight):\n    return weight * 3", "def tax(amount):\n    return amount / 5", "Tax")
    assert why(shop, "cart.py#tax") == ["Tax"]


def test_a_line_keeps_its_past_when_all_its_neighbours_change(project):
    project.write("steps.txt", "wash\n\npeel\nboil the rice\n")
    project.commit("Add")
    project.write("steps.txt", "rinse\nboil the rice\n\nserve\n")
    project.commit("Neighbours")
    assert why(project, "steps.txt:2") == ["Add"]


def test_a_renamed_function_keeps_its_past(shop):
    edit(shop, "def total", "def amount_due", "Rename")
    assert why(shop, "cart.py#amount_due") == ["Rename", "Abs", "Net", "Add"]


def test_a_function_that_was_rewritten_somewhere_else_keeps_its_past(shop):
    total = shop.text("cart.py").split("\n\n\n")[0]
    shop.write("cart.py", f"def shipping(parcel, zone):\n    return RATES[zone].of(parcel)\n\n\n{total}\n")
    shop.commit("Rewrite")
    assert why(shop, "cart.py#shipping") == ["Rewrite", "Ship", "Add"]


def test_removing_the_last_line_of_a_function_changes_it(project):
    project.write("cart.py", "def save(cart):\n    write(cart)\n    flush()\n")
    project.commit("Add")
    edit(project, "    flush()\n", "", "No flush")
    assert why(project, "cart.py#save") == ["No flush", "Add"]


def test_a_rename_is_followed_and_passed_over(shop):
    shop.git("mv", "cart.py", "basket.py")
    shop.commit("Rename")
    assert why(shop, "basket.py") == ["Abs", "Ship", "Net", "Add"]
    assert why(shop, "basket.py#shipping") == ["Ship", "Add"]


@pytest.mark.parametrize("path", ["cart.py", "sums.py"])
def test_a_function_that_moved_is_followed(shop, path):
    total, rest = shop.text("cart.py").split("\n\n\n")
    rest += "".join(f"RATE_{number} = {number}\n" for number in range(20))
    shop.write("cart.py", f"{total}\n\n\n{rest}")
    shop.commit("Rates")
    shop.write("cart.py", rest)
    shop.write(path, f"{rest}\n\n{total}\n" if path == "cart.py" else f"{total}\n")
    shop.commit("Move")
    assert why(shop, f"{path}#total") == ["Abs", "Net", "Add"]


def test_a_reformat_is_passed_over_and_does_not_widen_the_lines(shop):
    edit(shop, "(subtotal, 'EUR')", '(\n        subtotal,\n        "EUR",\n    )')
    edit(shop, "    ", "  ", "Fix a serious bug")
    assert why(shop, "cart.py") == ["Abs", "Ship", "Net", "Add"]
    assert why(shop, ".") == ["Abs", "Ship", "Net", "Add", "Start"]
    assert why(shop, "cart.py:2") == ["Net", "Add", "Abs"]
    assert why(shop, "cart.py:5") == ["Add", "Abs", "Net"]


def test_rewrapped_prose_is_passed_over(project):
    project.write("notes.md", "One two\nthree four.\n")
    project.commit("Add")
    edit(project, "two\nthree ", "two three\n", "Wrap", "notes.md")
    assert why(project, "notes.md") == why(project, "notes.md:2") == ["Add"]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("        pay(a)", "    pay(a)"),
        ("(a + 1) * 2", "a + 1 * 2"),
        ("'a b'", "'a  b'"),
        ("        pay(a)", "        # pay(a)"),
        ("        pay(a)", "        # The bank wants this last.\n        pay(a)"),
    ],
)
def test_a_comment_or_a_small_change_of_meaning_is_not_formatting(project, old, new):
    project.write("cart.py", "def buy(a):\n    if a:\n        log((a + 1) * 2, 'a b')\n        pay(a)\n")
    project.commit("Add")
    edit(project, old, new, "Format")
    assert why(project, "cart.py") == why(project, "cart.py#buy") == ["Format", "Add"]


def test_commits_that_blame_ignores_are_passed_over(shop):
    newest, _, older = shop.git("rev-list", "-3", "HEAD").split()
    shop.write(".git-blame-ignore-revs", f"\ufeff{newest[:9]} # Why\r\n# A comment\r\n{'1' * 40}\r\nnonsense\r\n")
    shop.write("more-revs", older)
    shop.git("config", "--add", "blame.ignoreRevsFile", "more-revs")
    shop.git("config", "--add", "blame.ignoreRevsFile", "missing")
    assert why(shop, "cart.py") == ["Ship", "Add"]
    assert why(shop, "cart.py#total") == ["Add"]


@pytest.mark.parametrize("is_edited", [False, True])
def test_a_merge_counts_only_if_it_changed_the_code_itself(shop, is_edited):
    shop.git("switch", "--create", "side")
    edit(shop, "items, discount", "items, discount=0", "Side")
    shop.git("switch", "main")
    edit(shop, "abs(", "round(", "Main")
    shop.git("merge", "--no-commit", "side")
    if is_edited:
        edit(shop, "EUR", "USD")
    shop.commit("Merge")
    expected = {"Side", "Main", "Abs", "Net", "Add"} | ({"Merge"} if is_edited else set())
    assert set(why(shop, "cart.py#total")) == expected
    assert set(why(shop, "cart.py")) == expected | {"Ship"}


def test_an_edit_under_the_old_name_is_found_behind_a_merge(shop):
    shop.git("switch", "--create", "side")
    edit(shop, "* 3", "* 4", "Side")
    shop.git("switch", "main")
    shop.git("mv", "cart.py", "basket.py")
    shop.commit("Rename")
    shop.git("merge", "--no-edit", "side")
    assert why(shop, "basket.py#shipping") == ["Side", "Ship", "Add"]
    assert why(shop, "basket.py") == ["Side", "Abs", "Ship", "Net", "Add"]


def test_lines_are_numbered_as_in_the_work_tree(shop):
    shop.write("cart.py", "def fresh():\n    return None\n\n\n" + shop.text("cart.py"))
    assert why(shop, "cart.py:6") == ["Net", "Add", "Abs"]
    assert why(shop, "cart.py:2") == why(shop, "cart.py#fresh") == []


def test_a_deleted_file_has_commits_and_an_unknown_one_has_none(shop):
    shop.git("rm", "cart.py")
    shop.commit("Delete")
    assert why(shop, "cart.py") == ["Delete", "Abs", "Ship", "Net", "Add"]
    assert why(shop, "cart.py#shipping") == ["Delete", "Ship", "Add"]
    assert why(shop, "never.py") == why(shop, "never.py:3") == []


def test_a_shallow_clone_credits_nothing_to_the_commit_at_its_cut(shop):
    clone = shop.clone("shallow", "--depth=2")
    for given in ("cart.py#total", "cart.py", "."):
        assert why(clone, given) == ["Abs"]
    assert why(shop.clone("whole", "--depth=5"), ".")[-1] == "Start"


@pytest.mark.parametrize(("filter", "expected"), [("blob:none", ["Abs", "Ship", "Net", "Add"]), ("tree:0", [])])
def test_a_partial_clone_fetches_nothing_and_gives_the_commits_that_touched_the_file(shop, filter, expected):
    shop.git("mv", "cart.py", "basket.py")
    shop.commit("Rename")
    shop.git("config", "uploadpack.allowFilter", "true")
    clone = shop.clone("partial", f"--filter={filter}")
    objects = clone.git("count-objects", "-v")
    for given in ("basket.py", "basket.py#total", "basket.py:2"):
        assert why(clone, given) == expected
    assert clone.git("count-objects", "-v") == objects


def test_the_settings_of_git_change_nothing(shop):
    shop.git("mv", "cart.py", "cesta ñ.py")
    shop.commit("Rename")
    questions = ("cesta ñ.py", "cesta ñ.py:2", ".")
    before = [ask(shop, given) for given in questions]
    shop.write(".git/info/attributes", "*.py diff=hidden\n")
    settings = (
        "log.showSignature=true log.follow=true diff.renames=false diff.renameLimit=1 diff.external=false "
        "diff.hidden.textconv=true color.ui=always i18n.logOutputEncoding=UTF-16 core.quotepath=true diff.noprefix=true"
    )
    for setting in settings.split():
        shop.git("config", *setting.split("="))
    assert [ask(shop, given) for given in questions] == before


@pytest.mark.parametrize("name", ["--all.py", "a b.py", ":a:1.py", "añadir.py", "[id].py"])
@pytest.mark.parametrize("prefix", ["", "services/api/"])
def test_odd_names_work_in_a_project_at_any_depth(project, name, prefix):
    project.write(prefix + name, CART)
    project.commit("Add")
    edit(project, "* 2", "* 3", "Ship", prefix + name)
    assert why(project, name, prefix=prefix) == why(project, f"{name}:8", prefix=prefix) == ["Ship", "Add"]


def test_a_file_too_large_to_load_gives_the_commits_that_touched_it(project):
    filler = "filler = 1\n" * 400_000
    project.write("table.py", f"first = 1\n{filler}")
    project.commit("Add the table")
    project.write("table.py", f"first = 1\n{filler}last = 1\n")
    project.commit("Extend the table")
    said = project.run("why", "table.py:1").stdout
    assert "Add the table" in said and "Extend the table" in said
