// viser's boxes send every keystroke, clamp what is typed, and are overwritten meanwhile. So a dial
// has a plain box, which hands its text to a hidden field of viser's on Enter or when it is left.
const fieldOf = (box) => box.closest("form").querySelector(".mantine-TextInput-input");
const onDial = (type, act) => document.addEventListener(type, (event) => {
  if (event.target.matches(".dial")) act(event.target, event);
}, true);

if (!window.hasDials) {
  window.hasDials = true;
  document.title = "torquelab";
  onDial("change", (box) => {
    // React takes no notice of a value that is assigned to the element itself.
    Reflect.set(HTMLInputElement.prototype, "value", box.value, fieldOf(box));
    fieldOf(box).dispatchEvent(new Event("input", { bubbles: true }));
  });
  onDial("keydown", (box, event) => {
    if (event.key === "Escape") box.value = fieldOf(box).value;
    if (event.key === "Escape" || event.key === "Enter") box.blur();
  });
  // A press on a slider's thumb would move it to the pointer. It is passed on once it is a drag.
  document.addEventListener("mousedown", (press) => {
    if (!press.isTrusted || !press.target.closest(".mantine-Slider-thumb")) return;
    press.stopPropagation();
    const watch = new AbortController();
    addEventListener("mouseup", () => watch.abort(), { signal: watch.signal });
    addEventListener("mousemove", (move) => {
      if (Math.abs(move.clientX - press.clientX) < 3) return;
      watch.abort();
      press.target.dispatchEvent(new MouseEvent("mousedown", move));
    }, { signal: watch.signal });
  }, true);
  setInterval(() => {
    for (const box of document.querySelectorAll(".dial"))
      if (box !== document.activeElement) box.title = box.value = fieldOf(box)?.value ?? "";
  }, 50);
}
