// A checklist that the server narrows as one types. What is ticked stays through each search.
import { all, on, whenAdded } from "../ui/js/dom.js";
import { toast } from "../ui/js/feedback.js";
import { request } from "../ui/js/requests.js";

let timer;

async function narrow(input) {
  const list = input.nextElementSibling;
  const url = new URL(input.dataset.choices, location);
  const text = input.value;
  url.searchParams.set("q", text);
  try {
    const html = await (await request(url)).text();
    if (text !== input.value) return;
    const ticked = all("input:checked", list);
    list.innerHTML = html;
    for (const box of all("input", list)) {
      if (ticked.some(({ value }) => value === box.value)) box.closest("label").remove();
    }
    list.prepend(...ticked.map((box) => box.closest("label")));
  } catch (error) {
    toast(error.message, "error");
  }
}

whenAdded("[data-choices]", narrow);

on("input", "[data-choices]", (input) => {
  clearTimeout(timer);
  timer = setTimeout(narrow, 200, input);
});

on("keydown", "[data-choices]", (input, event) => {
  if (event.key === "Enter") event.preventDefault();
});
