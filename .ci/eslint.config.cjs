const { configs } = require('@eslint/js');

const globals = { console: 'readonly', process: 'readonly', URL: 'readonly' };
module.exports = [configs.recommended, { languageOptions: { globals } }];
