/* The keys of the flame graph. */
/* exported GRAPH_HELP, handleKey */

/**
 * @type {{keys: string[], shown: string, meaning: string,
 *         action: (viewer: Viewer, key: string) => void}[]}
 */
const KEYS = [
    {keys: ["ArrowLeft", "ArrowRight", "ArrowUp", "ArrowDown"],
        shown: "\u2190 \u2192 \u2191 \u2193", meaning: "Move between frames",
        action: moveSelection},
    {keys: ["Enter"], shown: "Enter", meaning: "Zoom to the frame",
        action: viewer => viewer.zoom(viewer.current())},
    {keys: ["Backspace"], shown: "Backspace", meaning: "Zoom out a step", action: zoomOut},
    {keys: ["Escape"], shown: "Esc", meaning: "Undo the search, the zoom, then the callers",
        action: retreat},
    {keys: ["/"], shown: "/ Ctrl+F", meaning: "Search", action: startSearch},
    {keys: ["n", "N"], shown: "n N", meaning: "Next and previous match",
        action: (viewer, key) => viewer.stepSearch(key === "n" ? 1 : -1)},
    {keys: ["c"], shown: "c", meaning: "Callers of the frame's function",
        action: viewer => viewer.toggleCallers(viewer.hovered || viewer.current())},
    {keys: ["i"], shown: "i", meaning: "Flame or icicle",
        action: viewer =>
            viewer.state.change({shape: viewer.view.shape === "flame" ? "icicle" : "flame"})},
    {keys: ["l"], shown: "l", meaning: "Root first or leaf first",
        action: viewer => viewer.setOrder(viewer.view.order === "leaf" ? "root" : "leaf")},
];

/** Rows of the list of keys. */
const GRAPH_HELP = [["Click", "Zoom to a frame"], ["Shift+click", "Show its callers"],
    ...KEYS.map(key => [key.shown, key.meaning]), ["Ctrl+C", "Copy the frame's name"]];

/**
 * @param {Viewer} viewer
 * @param {string} key
 */
function moveSelection(viewer, key) {
    const box = viewer.current();
    const {rows} = viewer.plot;
    let next;
    if (key === "ArrowLeft" || key === "ArrowRight") {
        const row = rows[box.level] || [];
        next = row[row.indexOf(box) + (key === "ArrowLeft" ? -1 : 1)];
    } else if ((key === "ArrowDown") === (viewer.view.shape === "flame")) {
        next = box.parent;
    } else {
        const inner = (rows[box.level + 1] || []).filter(child => child.parent === box);
        next = inner.sort((a, b) => b.size - a.size)[0];
    }
    viewer.select(next || box);
}

/**
 * Zooms to the nearest caller that is wider, since the others would look the same.
 * @param {Viewer} viewer
 */
function zoomOut(viewer) {
    let box = viewer.focus;
    while (box.parent && box.size <= viewer.focus.size)
        box = box.parent;
    viewer.zoom(box);
}

/** @param {Viewer} viewer */
function retreat(viewer) {
    const {view} = viewer;
    if (view.search)
        viewer.state.change({search: ""}, "search");
    else
        viewer.state.change(view.zoom ? {zoom: ""} : {callers: ""});
    viewer.select(null);
    viewer.plot.element.focus();
}

/** @param {Viewer} viewer */
function startSearch(viewer) {
    viewer.controls.searchBox.focus();
    viewer.controls.searchBox.select();
}

/**
 * @param {Viewer} viewer
 * @param {KeyboardEvent} event
 * @returns {boolean} Whether the key was one of ours.
 */
function handleKey(viewer, event) {
    const {key, target} = event;
    if (event.ctrlKey || event.metaKey || event.altKey) {
        const isFind = key === "f" && !event.altKey;
        if (isFind)
            startSearch(viewer);
        return isFind;
    }
    if (target === viewer.controls.searchBox && key !== "Escape") {
        // Once Enter has stepped to a match, the arrows move from that frame, not in the text.
        const leavesBox = key.startsWith("Arrow") && viewer.selected !== null && !event.shiftKey;
        if (key === "Enter")
            viewer.stepSearch(event.shiftKey ? -1 : 1);
        if (!leavesBox)
            return key === "Enter";
        viewer.plot.element.focus();
    }
    const binding = KEYS.find(candidate => candidate.keys.includes(key));
    if (!binding || (key === "Enter" && target instanceof HTMLButtonElement))
        return false;
    binding.action(viewer, key);
    return true;
}
