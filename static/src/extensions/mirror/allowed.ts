/** What sandboxed markup may become in the page. Nothing here can load a URL or run a script. */

const words = (text: string) => new Set(text.trim().split(/\s+/));

const HTML_TAGS = words(`
  abbr b blockquote br button caption code col colgroup dd del details div dl dt em fieldset figcaption
  figure footer form h1 h2 h3 h4 h5 h6 header hr i img input ins kbd label legend li mark meter nav ol
  optgroup option output p pre progress q s samp section select small span strong sub summary sup table
  tbody td textarea tfoot th thead time tr u ul var aside article`);
const SVG_TAGS = words("svg g path circle ellipse line polygon polyline rect text tspan");
/** Their text is code. Any other tag becomes a plain span, and keeps its content. */
const DROPPED_TAGS = words("script style template title noscript iframe object embed");

const ATTRIBUTES = words(`
  alt checked cols colspan datetime dir disabled height hidden high inputmode label lang low max
  maxlength min open optimum placeholder readonly required reversed role rows rowspan scope selected
  size span spellcheck start step title value width wrap
  d cx cy r rx ry x x1 x2 y y1 y2 dx dy points viewbox text-anchor font-size opacity stroke-width
  stroke-linecap stroke-linejoin stroke-dasharray fill-rule fill-opacity stroke-opacity`);
/** SVG reads these as CSS. */
const PAINT_ATTRIBUTES = words("fill stroke transform");
/** They name other nodes, so each extension gets names of its own. */
const NAMING_ATTRIBUTES = words(
  "id for name aria-labelledby aria-describedby aria-controls aria-activedescendant",
);
const ARIA_STATE =
  /^aria-(label|hidden|expanded|pressed|selected|checked|current|disabled|busy|live|invalid|value\w+|level|sort|orientation)$/;
/** Not `password`: a browser would fill it with the user's password for this site. */
const TYPES = words(
  "button checkbox color date datetime-local email month number radio range reset search submit tel text time url week",
);
const CLASSES = words("button primary danger muted small row stack card");
const EMBEDDED_IMAGE = /^data:image\/(png|jpeg|gif|webp);base64,[\w+/=]*$/;

const PROPERTY =
  /^(align|aspect-ratio|background$|background-color|border|bottom|box|color|column|cursor|display|fill|flex|font|gap|grid|height|inset|justify|left|letter|line|list-style-type|margin|max|min|object|opacity|order|outline|overflow|padding|place|position|resize|right|row|stroke|tab|table|text|top|transform|transition|user-select|vertical|visibility|white-space|width|word|z-index)[a-z-]*$/;
const FUNCTION =
  /^(rgba?|hsla?|oklch|color-mix|light-dark|(linear|radial|conic)-gradient|var|calc|min|max|clamp|minmax|repeat|fit-content|translate[xy]?|scale[xy]?|rotate|matrix|cubic-bezier|)$/;

export function createElement(tag: string): Node {
  if (DROPPED_TAGS.has(tag)) return document.createComment("");
  if (SVG_TAGS.has(tag)) return document.createElementNS("http://www.w3.org/2000/svg", tag);
  return document.createElement(HTML_TAGS.has(tag) ? tag : "span");
}

/** An escape or a comment could spell a function's name in pieces, so neither is taken. */
function isPlainValue(value: string): boolean {
  if (value.length > 1000 || /[\\@]|\/\*|[^\t\n -~]/.test(value)) return false;
  return [...value.toLowerCase().matchAll(/([\w-]*)\(/g)].every(([, name]) =>
    FUNCTION.test(name ?? ""),
  );
}

export function allowedStyle(text: string): [string, string][] {
  return text.split(";").flatMap((declaration) => {
    const [before = "", ...rest] = declaration.split(":");
    const [property, value] = [before.trim().toLowerCase(), rest.join(":").trim()];
    return PROPERTY.test(property) && isPlainValue(value)
      ? [[property, value] as [string, string]]
      : [];
  });
}

/** Null drops it. `style` is set through `allowedStyle`. */
export function allowedAttribute(
  tag: string,
  name: string,
  value: string,
  prefix: string,
): string | null {
  if (ATTRIBUTES.has(name) || ARIA_STATE.test(name) || name === "data-testid") return value;
  if (PAINT_ATTRIBUTES.has(name)) return isPlainValue(value) ? value : null;
  if (NAMING_ATTRIBUTES.has(name)) return value.replace(/\S+/g, (word) => prefix + word);
  switch (name) {
    case "class":
      return [...words(value)].filter((word) => CLASSES.has(word)).join(" ") || null;
    case "type":
      return TYPES.has(value.toLowerCase()) ? value : null;
    case "tabindex":
      return value === "0" || value === "-1" ? value : null;
    case "src":
      return tag === "img" && EMBEDDED_IMAGE.test(value) ? value : null;
    default:
      return null;
  }
}
