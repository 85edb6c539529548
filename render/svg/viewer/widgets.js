/* Buttons that show a part of the view and change it. */
/* global hasRuntime, html */
/* exported Widgets */

/** @typedef {[value: string, label: string, explanation: string]} Choice */

class Widgets {
    /**
     * @param {ViewState} state
     * @param {() => void} afterClick Runs after a click, but not after a key press.
     */
    constructor(state, afterClick = () => {}) {
        this.state = state;
        this.afterClick = afterClick;
        /** @type {(() => void)[]} Each brings one control up to date. */
        this.updaters = [];
    }

    update() {
        for (const updater of this.updaters)
            updater();
    }

    /**
     * @param {string} id
     * @param {Node | string} label
     * @param {string} title
     * @param {() => void} action
     * @param {() => boolean} [isPressed]
     */
    button(id, label, title, action, isPressed) {
        const button = html("button", {id, title, type: "button"}, label);
        button.addEventListener("click", event => {
            action();
            if (event.detail)
                this.afterClick();
        });
        if (isPressed)
            this.updaters.push(() => button.setAttribute("aria-pressed", String(isPressed())));
        return button;
    }

    /**
     * Buttons of which one is pressed.
     * @param {string} key
     * @param {Choice[]} choices
     * @param {(value: string) => void} choose
     * @param {() => string} current
     */
    choice(key, choices, choose = value => this.state.change({[key]: value}),
        current = () => this.state.view[key]) {
        return html("div", {class: "group", id: key}, ...choices.map(([value, label, title]) =>
            this.button(`${key}-${value}`, label, title, () => choose(value),
                () => current() === value)));
    }

    /**
     * A button that is pressed while a key has one of its two values.
     * @param {string} key
     * @param {Choice} choice
     */
    toggle(key, [value, label, title]) {
        const {state} = this;
        const other = state.choices[key].filter(candidate => candidate !== value)[0];
        const isOn = () => state.view[key] === value;
        return this.button(key, label, title,
            () => state.change({[key]: isOn() ? other : value}), isOn);
    }

    /**
     * The switches of call_tree.js, less those that would change nothing in this profile.
     * @param {StoredProfile} stored
     */
    frameSwitches(stored) {
        const {frames, threads} = stored;
        const threadRoots = new Set(threads.map(thread => thread.roots[1]));
        /** @type {[boolean, string, string, string][]} */
        const switches = [
            [frames.inlined.some(Boolean), "inlined", "Inlined", "Show inlined frames"],
            [frames.inKernel.some(Boolean), "kernel", "Kernel", "Show kernel frames"],
            [hasRuntime(stored), "runtime", "Runtime",
                "Show the interpreter's own frames, and each compiled tier of a function"],
            [true, "recursion", "Recursion", "Show each call of a function to itself"],
            [threadRoots.size > 1, "roots", "Threads", "Keep threads apart by their names"],
        ];
        return html("div", {class: "group switches"}, ...switches.filter(([applies]) => applies)
            .map(([, key, label, title]) => this.toggle(key, ["show", label, title])));
    }
}
