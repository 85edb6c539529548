/* The heading of the SVG and of the page: what was recorded, the theme, and the list of keys. */
/* global Widgets, html, svg */
/* exported Heading */

const DARK_QUERY = "(prefers-color-scheme: dark)";

/** The dark styles are inside a media rule, whose condition a choice overrides. */
class Theme {
    constructor() {
        this.conditions = Array.from(document.styleSheets[0].cssRules).flatMap(rule =>
            rule instanceof CSSMediaRule && rule.media.mediaText === DARK_QUERY ?
                [rule.media] : []);
        this.query = DARK_QUERY;
    }

    /** @param {string} theme */
    set(theme) {
        const query = theme === "system" ? DARK_QUERY : theme === "dark" ? "all" : "not all";
        for (const condition of query === this.query ? [] : this.conditions)
            condition.mediaText = query;
        this.query = query;
    }

    isDark() {
        return matchMedia(this.query).matches;
    }
}

class Heading {
    /**
     * @param {ViewState} state
     * @param {Settings} settings
     * @param {string[][]} keys Rows of the list of keys: the keys, and what they do.
     * @param {() => void} afterClick
     */
    constructor(state, {title, subtitle, facts, hasOwnBackground}, keys, afterClick) {
        this.state = state;
        this.theme = new Theme();
        const rows = [...keys, ["t", "Light or dark"], ["?", "This list"]];
        this.help = html("table", {id: "help", hidden: ""}, ...rows.map(([shown, meaning]) =>
            html("tr", {}, html("th", {}, ...shown.split(" ").map(key => html("kbd", {}, key))),
                html("td", {}, meaning))));
        const widgets = new Widgets(state, afterClick);
        const halfDisc = svg("svg", {viewBox: "0 0 16 16", class: "icon"},
            svg("circle", {cx: 8, cy: 8, r: 6, fill: "none"}),
            svg("path", {d: "M8 2a6 6 0 0 1 0 12z"}));
        const theme = widgets.button("theme", halfDisc, "Light or dark (t)",
            () => this.toggleTheme());
        theme.hidden = hasOwnBackground;
        this.element = html("header", {class: "heading"},
            html("div", {class: "titles"}, html("h1", {title}, title),
                html("p", {class: "subtitle"}, subtitle),
                ...facts.map(line => html("p", {title: line}, line))),
            theme, widgets.button("keys", "?", "Keys (?)", () => this.toggleHelp()), this.help);
    }

    update() {
        this.theme.set(this.state.view.theme);
    }

    toggleTheme() {
        this.state.change({theme: this.theme.isDark() ? "light" : "dark"}, "theme");
    }

    toggleHelp() {
        this.help.hidden = !this.help.hidden;
    }

    /**
     * @param {KeyboardEvent} event
     * @returns {boolean} Whether the key was the heading's.
     */
    handleKey({key, target, ctrlKey, metaKey, altKey}) {
        const isTyped = target instanceof HTMLInputElement || target instanceof HTMLSelectElement ||
            ctrlKey || metaKey || altKey;
        if ((key === "?" && !isTyped) || (key === "Escape" && !this.help.hidden))
            this.toggleHelp();
        else if (key === "t" && !isTyped)
            this.toggleTheme();
        else
            return false;
        return true;
    }
}
