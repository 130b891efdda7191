// Forms that are sent by REST: a refusal appears beside its field, and what was typed stays.

import { el, toast } from "../js/dom.js";

const messagesIn = (errors) => (typeof errors === "string" ? [errors] : Object.values(errors).flatMap(messagesIn));

export function clearErrors(form) {
  for (const list of form.querySelectorAll(".errorlist")) list.remove();
  for (const input of form.querySelectorAll("[aria-invalid]")) input.removeAttribute("aria-invalid");
}

/** Show a message under an input or, without one, at the top of the form. */
export function complain(form, message, input) {
  const list = el("ul", { class: input ? "errorlist" : "errorlist nonfield", role: "alert" }, el("li", {}, message));
  if (!input) form.prepend(list);
  else input.closest(".field, .point").append(list);
  if (input?.matches("input, select")) input.setAttribute("aria-invalid", "true");
  list.scrollIntoView({ block: "nearest" });
}

/** `fallback` names the field that a refusal is about when the server names none. */
export function onSubmit(form, send, fallback) {
  let busy = false;
  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    if (busy) return;
    busy = true;
    clearErrors(form);
    try {
      await send(Object.fromEntries(new FormData(form)));
    } catch (error) {
      const named = Object.entries(error.fields ?? {}).filter(([name]) => form.elements[name]);
      for (const [name, errors] of named) complain(form, messagesIn(errors)[0], form.elements[name]);
      if (!named.length) complain(form, error.message, form.elements[fallback]);
    }
    busy = false;
  });
}

/** A button that calls the server, whose refusal is a toast. */
export function onPress(button, act) {
  button?.addEventListener("click", async () => {
    try {
      await act();
    } catch (error) {
      toast(error.message);
    }
  });
}

export function warnOnLeaving(isDirty) {
  addEventListener("beforeunload", (event) => isDirty() && event.preventDefault());
}
