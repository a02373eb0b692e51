package site

import (
	"slices"
	"strings"

	"github.com/hookcanary/hookcanary/internal/platform/usage"
)

// Language is one target of translation.
type Language struct {
	// Code names its folder and its cache entries, and Locale is its name in docs.json.
	Code, Locale string
	// Name is in English, for the model, and Native is for readers.
	Name, Native string
	// Tier chooses its model.
	Tier int
	RTL  bool
	// Notice tells the reader of a README that a machine translated it.
	Notice string
}

// DefaultLanguages is the languages that are used when none are chosen.
var DefaultLanguages = []Language{
	{"zh", "zh", "Simplified Chinese", "简体中文", 1, false, "本文由机器翻译，内容以英文原文为准。"},
	{"ja", "ja", "Japanese", "日本語", 1, false, "この文書は機械翻訳です。正確な内容は英語の原文をご確認ください。"},
	{"ko", "ko", "Korean", "한국어", 1, false, "이 문서는 기계 번역본입니다. 정확한 내용은 영어 원문을 확인하세요."},
	{"es", "es", "Spanish", "Español", 1, false, "Este texto es una traducción automática. En caso de duda, prevalece el original en inglés."},
	{"pt-br", "pt-BR", "Brazilian Portuguese", "Português", 1, false, "Este texto foi traduzido por máquina. Em caso de dúvida, vale o original em inglês."},
	{"de", "de", "German", "Deutsch", 1, false, "Dieser Text wurde maschinell übersetzt. Im Zweifel gilt das englische Original."},
	{"fr", "fr", "French", "Français", 1, false, "Ce texte a été traduit par une machine. En cas de doute, l’original anglais fait foi."},
	{"ru", "ru", "Russian", "Русский", 2, false, "Это машинный перевод. При расхождениях верен английский оригинал."},
	{"hi", "hi", "Hindi", "हिन्दी", 2, false, "यह मशीनी अनुवाद है। संदेह होने पर अंग्रेज़ी मूल पाठ देखें।"},
	{"tr", "tr", "Turkish", "Türkçe", 2, false, "Bu metin makine çevirisidir. Şüphe durumunda İngilizce aslı geçerlidir."},
	{"vi", "vi", "Vietnamese", "Tiếng Việt", 2, false, "Đây là bản dịch máy. Nếu có khác biệt, hãy theo bản gốc tiếng Anh."},
	{"it", "it", "Italian", "Italiano", 2, false, "Questo testo è una traduzione automatica. In caso di dubbio fa fede l’originale inglese."},
	{"ar", "ar", "Arabic", "العربية", 3, true, "تُرجم هذا النص آليًا، والمرجع عند الاختلاف هو الأصل الإنجليزي."},
	{"he", "he", "Hebrew", "עברית", 3, true, "טקסט זה תורגם במכונה. במקרה של ספק, המקור באנגלית קובע."},
}

var allLanguages = slices.Concat(DefaultLanguages, []Language{
	{"zh-hant", "zh-Hant", "Traditional Chinese", "繁體中文", 1, false, "本文由機器翻譯，內容以英文原文為準。"},
	{"pt", "pt", "European Portuguese", "Português (Portugal)", 2, false, "Este texto é uma tradução automática. Em caso de dúvida, prevalece o original em inglês."},
	{"nl", "nl", "Dutch", "Nederlands", 2, false, "Deze tekst is machinaal vertaald. Bij twijfel geldt het Engelse origineel."},
	{"pl", "pl", "Polish", "Polski", 2, false, "To jest tłumaczenie maszynowe. W razie wątpliwości obowiązuje angielski oryginał."},
	{"uk", "uk", "Ukrainian", "Українська", 2, false, "Це машинний переклад. У разі розбіжностей чинним є англійський оригінал."},
	{"sv", "sv", "Swedish", "Svenska", 2, false, "Texten är maskinöversatt. Vid tvivel gäller den engelska texten."},
	{"cs", "cs", "Czech", "Čeština", 2, false, "Toto je strojový překlad. V případě pochybností platí anglický originál."},
	{"ro", "ro", "Romanian", "Română", 2, false, "Acest text este tradus automat. În caz de îndoială, prevalează originalul în engleză."},
	{"id", "id", "Indonesian", "Bahasa Indonesia", 2, false, "Teks ini adalah terjemahan mesin. Jika ragu, rujuklah naskah asli berbahasa Inggris."},
})

// AllLanguages is every language that can be chosen.
func AllLanguages() []Language { return allLanguages }

var localeAliases = map[string]string{"cn": "zh", "zh-cn": "zh", "zh-hans": "zh", "zh-tw": "zh-hant", "jp": "ja", "ja-jp": "ja", "en-us": "en"}

// LanguageCode is the code for a locale, as docs.json, a folder or a user may spell it.
func LanguageCode(locale string) string {
	code := strings.ReplaceAll(strings.ToLower(strings.TrimSpace(locale)), "_", "-")
	if alias, ok := localeAliases[code]; ok {
		return alias
	}
	return code
}

// FindLanguage looks a language up by any spelling of its code.
func FindLanguage(locale string) (Language, bool) {
	code := LanguageCode(locale)
	if i := slices.IndexFunc(allLanguages, func(l Language) bool { return l.Code == code }); i >= 0 {
		return allLanguages[i], true
	}
	return Language{}, false
}

// ParseLanguages reads a list of codes, each of which may itself be a list. The place names it in an error.
func ParseLanguages(place string, codes ...string) ([]Language, error) {
	var chosen []Language
	for _, code := range strings.FieldsFunc(strings.Join(codes, ","), func(r rune) bool { return strings.ContainsRune(", ;\t\n", r) }) {
		language, ok := FindLanguage(code)
		if !ok {
			var choices []string
			for _, l := range allLanguages {
				choices = append(choices, l.Code)
			}
			return nil, usage.Unknown(place, "language", code, choices)
		}
		if !slices.Contains(chosen, language) {
			chosen = append(chosen, language)
		}
	}
	return chosen, nil
}
