// The heat and link pictures that come with a state: signed bytes in base64.

export const UNKNOWN = -128;
export const CHANGE_STEPS_PER_DB = 4;

function decode(text) {
  const characters = atob(text);
  const values = new Int8Array(characters.length);
  for (let index = 0; index < values.length; index++) values[index] = characters.charCodeAt(index);
  return values;
}

export const decodeView = (view) => ({
  ...view,
  heat: decode(view.heat),
  rss: decode(view.rss),
  change: decode(view.change),
  delivery: decode(view.delivery),
});
