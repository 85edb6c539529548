/* The view: all that the user has chosen. It is kept in the URL's fragment, and nowhere else. */
/* exported ViewState, graphDefaults, nameInUrl */
/* global shorten */

/** This much of a name stands for it in the URL. */
const MAX_URL_NAME_LENGTH = 1000;

/**
 * The flame graph's keys are those of graphDefaults(). The page adds its own.
 * @typedef {Object<string, string>} View
 */

/**
 * The values that a key can take, where it is not free text.
 * @typedef {Object<string, string[]>} ViewChoices
 */

/** @type {ViewChoices} */
const GRAPH_CHOICES = {
    case: ["match", "ignore"],
    shape: ["flame", "icicle"],
    order: ["root", "leaf"],
    samples: ["time", "merged"],
    widths: ["both", "before", "after"],
    theme: ["system", "light", "dark"],
    inlined: ["show", "hide"],
    kernel: ["show", "hide"],
    runtime: ["show", "hide"],
    recursion: ["show", "hide"],
    roots: ["show", "hide"],
};

/**
 * The view that the picture shows.
 * @param {Settings} settings
 * @returns {View}
 */
function graphDefaults(settings) {
    return {
        ...Object.fromEntries(Object.entries(GRAPH_CHOICES).map(([key, all]) => [key, all[0]])),
        shape: settings.inverted ? "icicle" : "flame",
        order: settings.reverse ? "leaf" : "root",
        zoom: "",
        search: "",
        callers: "",
    };
}

/** @param {string} name */
function nameInUrl(name) {
    return shorten(name, MAX_URL_NAME_LENGTH);
}

class ViewState {
    /**
     * @param {View} defaults
     * @param {ViewChoices} choices Beyond those of the flame graph.
     * @param {() => void} draw Called after each change.
     */
    constructor(defaults, choices, draw) {
        this.defaults = defaults;
        this.choices = {...GRAPH_CHOICES, ...choices};
        this.draw = draw;
        this.view = this.read();
        this.lastGesture = "";
        window.addEventListener("popstate", () => {
            this.view = this.read();
            this.lastGesture = "";
            draw();
        });
    }

    /** @returns {View} */
    read() {
        const given = [...new URLSearchParams(location.hash.slice(1))].filter(([key, value]) =>
            Object.keys(this.defaults).includes(key) &&
            (this.choices[key] || [value]).includes(value));
        return {...this.defaults, ...Object.fromEntries(given)};
    }

    /**
     * The browser's Back button undoes a change. It undoes successive changes of one gesture
     * together, such as the letters of a search and the steps through its matches.
     * @param {View} changes
     * @param {string} [gesture]
     */
    change(changes, gesture = "") {
        if (Object.keys(changes).every(key => changes[key] === this.view[key]))
            return;
        this.view = {...this.view, ...changes};
        const continues = gesture !== "" && gesture === this.lastGesture;
        this.lastGesture = gesture;
        const fragment = new URLSearchParams(Object.entries(this.view)
            .filter(([key, value]) => value !== this.defaults[key])).toString();
        try {
            const url = location.href.split("#")[0] + (fragment && `#${fragment}`);
            history[continues ? "replaceState" : "pushState"](null, "", url);
        } catch (refused) {
            // A sandboxed frame has no history to write, and works without.
        }
        this.draw();
    }
}
