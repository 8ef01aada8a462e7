import pytest

from scrubjay_bot.text.line_links import at_line, with_lines

FILES = "https://example.com/acme/notes"


@pytest.mark.parametrize(
    ("path", "line", "ending"),
    [
        ("/blob/main/a.MD", 7, "?plain=1#L7"),
        ("/blob/main/a.md", 0, "?plain=1"),
        ("/blob/main/a.pdf", 7, ""),
        ("/files/a.md", 7, ""),
    ],
)
def test_a_line_is_linked_only_where_the_host_shows_lines(path, line, ending):
    assert at_line(with_lines(FILES + path), line) == FILES + path + ending
