"""What hands do, and what eyes check, beyond one click on one control."""

from playwright.async_api import expect

from tests.support.browser import field

# Each control under 44 px, by the box that takes its tap. A link in a sentence is exempt, and so
# is a line of a diff.
_SMALL_TARGETS = """() => {
    const within = document.querySelector("dialog[open]") ?? document;
    return [...within.querySelectorAll("a[href], button, summary, input, select, textarea")]
        .filter((each) => each.checkVisibility())
        .filter((each) => !each.matches(":is(.markdown, .output) a, .line *"))
        .map((each) => each.closest(".checkbox") ?? each)
        .map((each) => (each.matches(".row-link") ? each.closest("li") : each))
        .filter((each) => {
            const { width, height } = each.getBoundingClientRect();
            return Math.min(width, height) < 43.99;
        })
        .map((each) => each.outerHTML.slice(0, 120));
}"""


async def small_targets(page):
    return await page.evaluate(_SMALL_TARGETS)


async def middle_of(control):
    await expect(control).to_be_enabled()
    await control.hover()
    box = await control.bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


async def double_click(control, replacement):
    """Its second half comes once the first has had its effect, and `replacement` is ready.

    It goes to the replacement wherever that is, so the test doesn't depend on the layout.
    """
    mouse = control.page.mouse
    await control.click()
    await mouse.move(*await middle_of(replacement))
    await mouse.down(click_count=2)
    await mouse.up(click_count=2)


async def would_warn_on_leaving(page):
    return not await page.evaluate("dispatchEvent(new Event('beforeunload', {cancelable: true}))")


async def has_problem(page, label, words):
    """The words stand beside the field, and a screen reader reads them with it."""
    box = page.locator(f'[data-label="{label}"]')
    await expect(box.get_by_role("alert")).to_have_text(words)
    if await box.evaluate("box => box.tagName") != "FIELDSET":
        await expect(field(page, label)).to_have_attribute("aria-invalid", "true")


def link(page, name):
    return page.get_by_role("link", name=name, exact=True)
