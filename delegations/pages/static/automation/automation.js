// A new schedule starts in the reader's own time zone.
const zone = document.querySelector("#when [name=zone]");
if (zone && !zone.value) {
  zone.value = Intl.DateTimeFormat().resolvedOptions().timeZone;
  zone.dispatchEvent(new Event("input", { bubbles: true }));
}
