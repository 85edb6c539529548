/* The view, and its place in the URL's fragment. */
/* exported defaultView, readView, writeView, zoomKey, boxForKey */

/**
 * @typedef {Object} View
 * @property {string} zoom See zoomKey. "" is the root.
 * @property {string} search
 * @property {"match" | "ignore"} case
 * @property {"flame" | "icicle"} shape
 * @property {"root" | "leaf"} order
 * @property {"time" | "merged"} samples Only a flame chart has the choice.
 * @property {string} callers The function whose callers are shown, or "".
 * @property {"both" | "before" | "after"} widths
 * @property {"system" | "light" | "dark"} theme
 */

/** @type {Object<string, string[]>} */
const VIEW_CHOICES = {
    case: ["match", "ignore"],
    shape: ["flame", "icicle"],
    order: ["root", "leaf"],
    samples: ["time", "merged"],
    widths: ["both", "before", "after"],
    theme: ["system", "light", "dark"],
};

/**
 * The view that the picture shows.
 * @param {Settings} settings
 * @param {Profile} profile
 * @returns {View}
 */
function defaultView(settings, profile) {
    return {
        zoom: "",
        search: "",
        case: "match",
        shape: settings.inverted ? "icicle" : "flame",
        order: settings.reverse ? "leaf" : "root",
        samples: profile.inTimeOrder ? "time" : "merged",
        callers: "",
        widths: "both",
        theme: "system",
    };
}

/**
 * @param {View} defaults
 * @returns {View}
 */
function readView(defaults) {
    const given = [...new URLSearchParams(location.hash.slice(1))].filter(([key, value]) =>
        Object.keys(defaults).includes(key) && (VIEW_CHOICES[key] || [value]).includes(value));
    return {...defaults, ...Object.fromEntries(given)};
}

/**
 * @param {View} view
 * @param {View} defaults
 * @param {boolean} isStep Whether the browser's Back button should undo it.
 */
function writeView(view, defaults, isStep) {
    const changed = Object.entries(view)
        .filter(([key, value]) => value !== defaults[/** @type {keyof View} */ (key)]);
    const fragment = new URLSearchParams(changed).toString();
    if (fragment === location.hash.slice(1))
        return;
    try {
        const url = location.href.split("#")[0] + (fragment && `#${fragment}`);
        history[isStep ? "pushState" : "replaceState"](null, "", url);
    } catch (refused) {
        // A sandboxed frame has no history to write, and works without.
    }
}

/**
 * A box as its level and where its middle is, from 0 at the left to 1 at the right.
 * @param {BoxTree} tree
 * @param {Box} box
 */
function zoomKey(tree, box) {
    const digits = Math.ceil(Math.log10(tree.root.size / box.size)) + 1;
    const middle = (box.start + box.size / 2) / tree.root.size;
    return box.parent ? `${box.level}_${middle.toFixed(digits)}` : "";
}

/**
 * The box of a zoomKey, or the nearest that there is.
 * @param {BoxTree} tree
 * @param {string} key
 */
function boxForKey(tree, key) {
    const [level, middle] = key.split("_").map(Number);
    const at = middle * tree.root.size;
    let box = tree.root;
    while (box.level < level) {
        const next = tree.children(box).find(child => at < child.start + child.size);
        if (!next || at < next.start)
            break;
        box = next;
    }
    return box;
}
