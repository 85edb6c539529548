/* Names the box that is zoomed to, so that a link survives drawing the graph from other samples.
 *
 * A key is "PATH:NAME", or in time order "PATH.POSITION:NAME". PATH has two characters for each
 * level: a hash of the names up to there. POSITION picks one of the calls with that path. */
/* global findMatches, nameInUrl, shorten */
/* exported zoomKey, boxForKey */

const CODE_LENGTH = 2;
const CODE_RADIX = 36;

/**
 * Continues a 32-bit FNV-1a hash.
 * @param {number} hash
 * @param {string} name
 */
function hashName(hash, name) {
    for (let at = 0; at < name.length; at++)
        hash = Math.imul(hash ^ name.charCodeAt(at), 0x01000193);
    return hash >>> 0;
}

/** @param {number} hash */
function codeOf(hash) {
    return (hash % CODE_RADIX ** CODE_LENGTH).toString(CODE_RADIX).padStart(CODE_LENGTH, "0");
}

/**
 * @param {BoxTree} tree
 * @param {Box} box
 */
function zoomKey({profile}, box) {
    const names = [];
    for (let outer = box; outer.parent; outer = outer.parent)
        names.push(profile.nameOf(outer.frame));
    if (!names.length)
        return "";
    let hash = 0;
    const path = names.reverse().map(name => codeOf(hash = hashName(hash, name))).join("");
    const position = profile.inTimeOrder ? `.${box.from}` : "";
    return `${path}${position}:${nameInUrl(profile.nameOf(box.frame))}`;
}

/**
 * Two characters can collide, so every box that fits is followed, and the name has the last word.
 * @param {BoxTree} tree
 * @param {string} path
 * @param {number} position
 * @param {string} name
 */
function followPath(tree, path, position, name) {
    const {profile} = tree;
    const waiting = [{box: tree.root, hash: 0}];
    for (let next; (next = waiting.pop());) {
        const {box, hash} = next;
        const code = path.slice(box.level * CODE_LENGTH, (box.level + 1) * CODE_LENGTH);
        if (!code && box.parent && nameInUrl(profile.nameOf(box.frame)) === name)
            return box;
        /** @param {{box: Box}} candidate */
        const distance = candidate =>
            Math.max(candidate.box.from - position, position + 1 - candidate.box.to, 0);
        const fitting = (code ? tree.children(box) : [])
            .map(child => ({box: child, hash: hashName(hash, profile.nameOf(child.frame))}))
            .filter(candidate => candidate.box.size > 0 && codeOf(candidate.hash) === code);
        for (const candidate of fitting.sort((a, b) => distance(b) - distance(a)))
            waiting.push(candidate);
    }
    return null;
}

/**
 * The box of a key. If there is none, the notice says what is shown instead.
 * @param {BoxTree} tree
 * @param {string} key
 */
function boxForKey(tree, key) {
    const [, path, position, name] = /^(\w+)(?:\.(\d+))?:(.*)$/s.exec(key) || [];
    if (!path)
        return {box: tree.root, notice: key ? "This link's zoom cannot be read." : ""};
    const box = followPath(tree, path, Number(position || 0), name);
    if (box)
        return {box, notice: ""};
    const id = tree.profile.findName(name);
    const [widest] = id ?
        findMatches(tree, tree.profile.matchNames(other => other === id)).found : [];
    const shown = shorten(name, 60);
    if (widest)
        return {box: widest, notice: `${shown} has other callers here. This is its widest frame.`};
    return {box: tree.root, notice: `${shown} is not in this graph, so all of it is shown.`};
}
