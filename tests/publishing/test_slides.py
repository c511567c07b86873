"""What a marked cell puts on a slide."""

from nbformat import v4

from publishing.slides import slides_of


def deck(*cells):
    first = v4.new_markdown_cell("# 4. Recurrence\n\nWhy.\n\n**You will build:** an RNN.")
    return list(slides_of(v4.new_notebook(cells=[first, *cells])))


def test_the_first_cell_and_the_summary_are_slides_and_unmarked_cells_are_not():
    ending = v4.new_markdown_cell("## Summary\n\n- one\n\n## Exercises\n\n- two")
    title, summary = deck(v4.new_markdown_cell("Unmarked."), v4.new_code_cell("x"), ending)
    assert title.headline == "4. Recurrence" and "an RNN" in title.body and "Why" in title.notes
    assert "one" in summary.body and "two" not in summary.body


def test_equations_go_on_the_slide_and_paragraphs_into_its_notes():
    source = "## A heading\n\nSo $x$ gives\n\n$$\na < b\n$$"
    _, slide = deck(v4.new_markdown_cell(source, metadata={"slide": "1 < 2"}))
    assert slide.headline == "1 &lt; 2"
    assert r"\[a &lt; b\]" in slide.body and "gives" not in slide.body
    assert r"\(x\)" in slide.notes and "heading" not in slide.notes


def test_a_code_cell_shows_its_figure_or_else_its_code():
    about = {"image/png": {"alt": 'a "plot"'}}
    figure = v4.new_output("display_data", {"image/png": "AAAA"}, metadata=about)
    cells = [v4.new_code_cell("draw()", metadata={"slide": "S"}, outputs=o) for o in ([figure], [])]
    _, drawn, code = deck(*cells)
    assert drawn.body == '<img src="data:image/png;base64,AAAA" alt="a &quot;plot&quot;">'
    assert code.body.startswith("<pre>") and "draw" in code.body


def test_what_code_printed_stands_under_it_as_text_or_on_the_next_slide():
    printed = [v4.new_output("stream", text="<end>\n")]
    sources = ("say()", "say()\n" * 20)
    cells = [v4.new_code_cell(x, metadata={"slide": "S"}, outputs=printed) for x in sources]
    _, both, code, result = deck(*cells)
    assert "say" in both.body and "&lt;end&gt;" in both.body
    assert "&lt;end&gt;" in result.body and "say" not in result.body and "end" not in code.body
