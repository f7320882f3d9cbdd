/**
 * Makes a double click, tap or key press act once. The first half often puts another control in
 * the same place, or finishes so fast that the same one is ready again.
 */

const CONTROLS = "button, a[href], summary, .checkbox";
const DOUBLE_MS = 500;
const SAME_PLACE_PX = 24;

export function guardAgainstDoubleClicks(): void {
  const { classList } = document.documentElement;
  let last: { control: Element; x: number; y: number } | undefined;
  let timer: ReturnType<typeof setTimeout> | undefined;

  const release = () => {
    last = undefined;
    classList.remove("just-clicked");
  };
  const onClick = (event: MouseEvent) => {
    const control = controlOf(event);
    // A label hands its click on to its input, which is no second click.
    if (!control || (event.target instanceof HTMLInputElement && control === last?.control)) return;
    const isKey = event.detail === 0;
    if (isKey && control !== document.activeElement) return;
    // `detail` follows the system's own setting, which may be slower than ours.
    if (isKey ? control === last?.control : event.detail > 1) return swallow(event);
    last = { control, x: event.clientX, y: event.clientY };
    // Taps aren't counted everywhere, so for a moment controls take no pointer at all.
    classList.toggle("just-clicked", !isKey);
    clearTimeout(timer);
    timer = setTimeout(release, DOUBLE_MS);
  };
  const onPointer = ({ clientX, clientY }: PointerEvent) => {
    if (last && Math.hypot(clientX - last.x, clientY - last.y) > SAME_PLACE_PX) release();
  };
  const onMouseDown = (event: MouseEvent) => {
    // It would take the focus, open a list or select the text under the pointer.
    if (classList.contains("just-clicked")) event.preventDefault();
  };
  const onKeyDown = (event: KeyboardEvent) => {
    if (event.repeat && event.key === "Enter" && controlOf(event)) swallow(event);
  };
  addEventListener("click", onClick, true);
  addEventListener("pointermove", onPointer, true);
  addEventListener("pointerdown", onPointer, true);
  addEventListener("mousedown", onMouseDown, true);
  addEventListener("keydown", onKeyDown, true);
}

function controlOf({ target }: Event): Element | null {
  return target instanceof Element ? target.closest(CONTROLS) : null;
}

function swallow(event: Event): void {
  event.preventDefault();
  event.stopImmediatePropagation();
}
