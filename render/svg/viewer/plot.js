/* Draws a tree of boxes. Only the rows near the window become elements. */
/* global html, svg, LabelFitter */
/* exported Plot, MARGIN */

const MARGIN = 12;
/** Narrower boxes are drawn together, as one path for each colour. */
const NARROWEST_ELEMENT = 12;
const LABEL_INSET = 4;
const SPARE_ROWS = 8;
/** The rows of callers that stay in sight after a zoom. */
const CONTEXT_ROWS = 3;

/**
 * @typedef {Object} Scene
 * @property {BoxTree} tree
 * @property {Box} focus The box that has the full width.
 * @property {string} focusKey Equal in two scenes that have the same focus, even in two trees.
 * @property {boolean} icicle
 * @property {Matches | null} matches
 * @property {(box: Box) => string} nameOf
 * @property {(box: Box) => string} classOf
 */

class Plot {
    /**
     * @param {Settings} settings
     * @param {Scene} scene
     */
    constructor(settings, scene) {
        this.settings = settings;
        this.scene = scene;
        this.fitter = new LabelFitter(`${settings.fontSize}px ${settings.fontFamily}`);
        this.boxes = svg("g", {id: "boxes"});
        this.hoverMark = svg("rect", {id: "hovered", rx: 2});
        this.selectionMark = svg("rect", {id: "selected", rx: 2});
        this.surface = svg("svg", {width: "100%", "font-size": settings.fontSize},
            this.boxes, this.hoverMark, this.selectionMark);
        this.element = html("div", {id: "plot", tabindex: 0, role: "application",
            "aria-label": "Flame graph. Press ? for its keys."}, this.surface);
        this.element.addEventListener("scroll", () => this.drawIfScrolledAway());
        /** @type {Box[][]} The boxes that are wide enough, by level, from left to right. */
        this.rows = [];
        /** @type {Box[][]} Those that are not, but hold a match. */
        this.hiddenMatches = [];
        this.width = 0;
        this.height = 0;
        this.heightInSight = 0;
        this.drawn = {first: 0, last: 0};
    }

    /**
     * Shows a scene. The focus's row stays where it is if the focus is the same.
     * @param {Scene} scene
     */
    show(scene) {
        const old = this.scene;
        const stays = this.height && scene.focusKey === old.focusKey &&
            scene.focus.level === old.focus.level && scene.icicle === old.icicle;
        // A flame graph stands on the lower edge, which moves when the window is resized.
        const growth = scene.icicle ? 0 : this.element.clientHeight - this.heightInSight;
        const offset = this.top(old.focus.level) - this.element.scrollTop + growth;
        this.heightInSight = this.element.clientHeight;
        this.scene = scene;
        this.width = this.element.clientWidth - 2 * MARGIN;
        this.collectRows();
        const needed = this.rows.length * this.settings.frameHeight + MARGIN;
        this.height = Math.max(needed, this.element.clientHeight);
        this.surface.style.height = `${this.height}px`;
        const hidden = Math.min(Math.max(scene.focus.level - CONTEXT_ROWS, 0) *
            this.settings.frameHeight, this.height - this.element.clientHeight);
        if (stays)
            this.element.scrollTop = this.top(scene.focus.level) - offset;
        else if (scene.icicle)
            this.element.scrollTop = hidden;
        else
            this.element.scrollTop = this.height - this.element.clientHeight - hidden;
        this.draw();
    }

    collectRows() {
        const {tree, focus, matches} = this.scene;
        const {minWidth, minWidthIsPercent} = this.settings;
        const smallest = focus.size * minWidth / (minWidthIsPercent ? 100 : this.width);
        // On a time axis, the thin box at the middle of each pixel stands for its neighbours.
        const pixel = focus.size / this.width;
        /** @param {Box} box */
        const isWide = box => box.size >= smallest || (tree.profile.axis !== null &&
            Math.round(box.start / pixel) !== Math.round((box.start + box.size) / pixel));
        this.rows = [];
        this.hiddenMatches = [];
        for (let box = focus.parent; box; box = box.parent)
            this.rows.push([box]);
        this.rows.reverse();
        for (let row = [focus]; row.length;) {
            this.rows.push(row);
            const next = [];
            const hidden = [];
            for (const box of row) {
                for (const child of tree.children(box)) {
                    if (child.size > 0 && isWide(child))
                        next.push(child);
                    else if (matches && child.size > 0 && this.hidesMatch(child, matches))
                        hidden.push(child);
                }
            }
            this.hiddenMatches[this.rows.length] = hidden;
            row = next;
        }
    }

    /**
     * @param {Box} box
     * @param {Matches} matches
     */
    hidesMatch(box, matches) {
        if (!this.scene.tree.holds(box, matches))
            return false;
        for (let outer = box.parent; outer; outer = outer.parent) {
            if (matches.frames[outer.frame])
                return false;
        }
        return true;
    }

    /** @param {number} level */
    top(level) {
        const {frameHeight} = this.settings;
        const fromRoot = level * frameHeight + MARGIN / 2;
        return this.scene.icicle ? fromRoot : this.height - fromRoot - frameHeight;
    }

    /** @param {number} y */
    levelAt(y) {
        const fromRoot = (this.scene.icicle ? y : this.height - y) - MARGIN / 2;
        return Math.floor(fromRoot / this.settings.frameHeight);
    }

    /** @param {Box} box */
    place(box) {
        const {focus} = this.scene;
        const scale = this.width / focus.size;
        const isFull = box.level <= focus.level;
        return {
            x: MARGIN + (isFull ? 0 : (box.start - focus.start) * scale),
            y: this.top(box.level),
            width: isFull ? this.width : box.size * scale,
            height: Math.max(this.settings.frameHeight - 1, 1),
        };
    }

    rowsInSight() {
        const {scrollTop, clientHeight} = this.element;
        const ends = [this.levelAt(scrollTop), this.levelAt(scrollTop + clientHeight)];
        return {first: Math.min(...ends), last: Math.max(...ends)};
    }

    drawIfScrolledAway() {
        const {first, last} = this.rowsInSight();
        if (first < this.drawn.first || last > this.drawn.last)
            this.draw();
    }

    draw() {
        const sight = this.rowsInSight();
        this.drawn = {first: sight.first - SPARE_ROWS, last: sight.last + SPARE_ROWS};
        const elements = document.createDocumentFragment();
        const hasAxis = this.scene.tree.profile.axis !== null;
        /** @type {Map<string, string>} */
        const paths = new Map();
        /** @type {(box: Box, style: string, least: number) => void} */
        const addToPath = (box, style, least) => {
            const {x, y, width, height} = this.place(box);
            const across = Math.max(width > 3 ? width - 1 : width, least).toFixed(2);
            const outline = `M${x.toFixed(2)} ${y}h${across}v${height}h-${across}z`;
            paths.set(style, (paths.get(style) || "") + outline);
        };
        for (let level = Math.max(this.drawn.first, 0); level <= this.drawn.last; level++) {
            for (const box of this.rows[level] || []) {
                const style = this.scene.classOf(box);
                if (this.place(box).width >= NARROWEST_ELEMENT)
                    elements.append(this.elementFor(box, style));
                else
                    addToPath(box, style, hasAxis || style.endsWith("match") ? 1 : 0);
            }
            for (const box of this.hiddenMatches[level] || [])
                addToPath(box, "match thin-match", 1);
        }
        for (const [style, d] of paths)
            elements.append(svg("path", {class: style, d}));
        this.boxes.replaceChildren(elements);
        this.boxes.classList.toggle("searched", Boolean(this.scene.matches));
    }

    /**
     * @param {Box} box
     * @param {string} style
     */
    elementFor(box, style) {
        const {x, y, width, height} = this.place(box);
        const isOuter = box.level < this.scene.focus.level;
        const group = svg("g", {class: isOuter ? `${style} outer` : style},
            svg("rect", {x, y, width: width - 1, height, rx: 2}));
        const label = this.fitter.fit(this.scene.nameOf(box), width - LABEL_INSET - 2);
        const baseline = Math.round(y + height / 2 + 0.35 * this.settings.fontSize);
        if (label)
            group.append(svg("text", {x: x + LABEL_INSET, y: baseline}, label));
        return group;
    }

    /** @param {{clientX: number, clientY: number}} event */
    boxAt(event) {
        const origin = this.surface.getBoundingClientRect();
        const x = event.clientX - origin.left;
        // A box narrower than a pixel counts if it is anywhere in the pointer's.
        const row = this.rows[this.levelAt(event.clientY - origin.top + 0.5)] || [];
        return row.find(box => {
            const place = this.place(box);
            return x < place.x + place.width && x + 1 > place.x;
        }) || null;
    }

    /**
     * @param {SVGRectElement} mark
     * @param {Box | null} box
     */
    outline(mark, box) {
        mark.style.display = box ? "inline" : "none";
        if (!box)
            return;
        const place = this.place(box);
        place.width = Math.max(place.width - 1, 1);
        for (const [name, value] of Object.entries(place))
            mark.setAttribute(name, String(value));
    }

    /** @param {Box} box */
    scrollTo(box) {
        const {element, settings} = this;
        const room = CONTEXT_ROWS * settings.frameHeight;
        const y = this.top(box.level);
        const lowest = y + settings.frameHeight + room - element.clientHeight;
        element.scrollTop = Math.max(Math.min(element.scrollTop, y - room), lowest);
        this.drawIfScrolledAway();
    }
}
