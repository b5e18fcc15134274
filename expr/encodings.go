package expr

import (
	"bytes"
	"crypto/md5"
	"crypto/rand"
	"crypto/sha1"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/base64"
	"encoding/hex"
	"errors"
	"fmt"
	"hash"
	"net/url"
	"regexp"
	"strings"

	"github.com/cespare/xxhash/v2"
)

var encodings = []Function{
	{"MD5", "MD5(s)", "The MD5 hash, in hexadecimal.", digest(md5.New)},
	{"SHA1", "SHA1(s)", "The SHA-1 hash, in hexadecimal.", digest(sha1.New)},
	{"SHA224", "SHA224(s)", "The SHA-224 hash, in hexadecimal.", digest(sha256.New224)},
	{"SHA256", "SHA256(s)", "The SHA-256 hash, in hexadecimal.", digest(sha256.New)},
	{"SHA384", "SHA384(s)", "The SHA-384 hash, in hexadecimal.", digest(sha512.New384)},
	{"SHA512", "SHA512(s)", "The SHA-512 hash, in hexadecimal.", digest(sha512.New)},
	{"SHA2", "SHA2(s, 224 | 256 | 384 | 512)", "The SHA-2 hash of so many bits.", arity(2, 2, bindSHA2)},
	{"TO_BASE64", "TO_BASE64(s)", "A STRING or BYTES in Base64.", Overloads(oneText.Returns(stringType, toBase64), Takes(bytesType).Returns(stringType, toBase64))},
	{"FROM_BASE64", "FROM_BASE64(s)", "The string that Base64 text encodes.", oneText.Returns(stringType, fromBase64)},
	{"URL_ENCODE", "URL_ENCODE(s)", "Escaped for a URL's query.", oneText.Returns(stringType, urlEncode)},
	{"URL_DECODE", "URL_DECODE(s)", "With a query's escapes undone, or NULL if one is malformed.", oneText.Returns(stringType, urlDecode)},
	{"PARSE_URL", "PARSE_URL(url, part [, key])", "The 'PROTOCOL', 'AUTHORITY', 'USERINFO', 'HOST', 'PATH', 'QUERY' (or one key of it), 'FILE' or 'REF' as written, or NULL.",
		withPattern(twoTexts.Optional(stringType), stringType, 1, urlGroup, parseURL)},
	{"UUID", "UUID()", "A random UUID. A replay gives another.", volatile(Takes().Returns(stringType, randomUUID))},
}

// hashBucket spreads values over tasks. Stored state depends on its answers, so they must never change.
var hashBucket = Function{Name: "$HASH_BUCKET", Signature: "$HASH_BUCKET(x, positive constant INT)", Bind: arity(2, 2, func(_ Binder, args []*Expr) (Binding, error) {
	buckets, _ := args[1].constantInt()
	if buckets <= 0 || !args[1].typ.Equal(intType) {
		return Binding{}, ErrArguments
	}
	return Binding{Type: intType, reads: 1, Kernel: stateless(perRowWithNulls(func(c *Call, row int) error {
		c.scratch = c.Args[0].AppendValue(c.scratch[:0], row)
		return c.putInt(int64(xxhash.Sum64(c.scratch) % uint64(buckets)))
	}))}, nil
})}

func digest(newHash func() hash.Hash) BindFunc {
	kernel := func() Kernel {
		h := newHash()
		return PerRow(func(c *Call, row int) error {
			h.Reset()
			h.Write(c.text(0, row))
			c.scratch = h.Sum(c.scratch[:0])
			return c.putData(hex.AppendEncode(c.Out.Data, c.scratch))
		})
	}
	return Overloads(oneText.runs(stringType, kernel), Takes(bytesType).runs(stringType, kernel))
}

func bindSHA2(b Binder, args []*Expr) (Binding, error) {
	bits, _ := args[1].constantInt()
	if bits != 224 && bits != 256 && bits != 384 && bits != 512 {
		return Binding{}, ErrArguments
	}
	return rewriteTo(b.Call(fmt.Sprint("SHA", bits), args[0]))
}

func toBase64(c *Call, row int) error {
	return c.putData(base64.StdEncoding.AppendEncode(c.Out.Data, c.text(0, row)))
}

var errBase64 = errors.New("the value is not Base64; it may hold only letters, digits, + and /, and = at its end")

func fromBase64(c *Call, row int) (err error) {
	if c.scratch, err = base64.RawStdEncoding.AppendDecode(c.scratch[:0], bytes.TrimRight(c.text(0, row), "=")); err != nil {
		return errBase64
	}
	return c.putData(appendValidUTF8(c.Out.Data, c.scratch))
}

// javaEscapes covers the two characters on which Java's URLEncoder and url.QueryEscape differ.
var javaEscapes = strings.NewReplacer("%2A", "*", "~", "%7E")

func urlEncode(c *Call, row int) error {
	return c.putData(append(c.Out.Data, javaEscapes.Replace(url.QueryEscape(string(c.text(0, row))))...))
}

func urlDecode(c *Call, row int) error {
	text, err := url.QueryUnescape(string(c.text(0, row)))
	if err != nil {
		return c.putNull()
	}
	return c.putData(appendValidUTF8(c.Out.Data, []byte(text)))
}

// urlParts splits a URL as java.net.URL does. Package url would decode the parts, and refuse a stray %.
var urlParts = regexp.MustCompile(`(?s)^(?P<PROTOCOL>[a-zA-Z][a-zA-Z0-9+.-]*):` +
	`(?://(?P<AUTHORITY>(?:(?P<USERINFO>[^/?#@]*)@)?(?P<HOST>\[[^\]]*\]|[^/?#:]*)[^/?#]*))?` +
	`(?P<FILE>(?P<PATH>[^?#]*)(?:\?(?P<QUERY>[^#]*))?)(?:#(?P<REF>.*))?$`)

func urlGroup(part string) (int, error) {
	if group := urlParts.SubexpIndex(part); group > 0 {
		return group, nil
	}
	return 0, fmt.Errorf("a URL has no part %q; write one of %s", shorten(part, 80), strings.Join(urlParts.SubexpNames()[1:], ", "))
}

func parseURL(c *Call, row int, group int) error {
	text := c.text(0, row)
	match := urlParts.FindSubmatchIndex(text)
	if len(c.Args) == 2 {
		appendGroup(c.Out, text, match, int64(group))
		return nil
	}
	if match != nil && match[2*group] >= 0 && urlParts.SubexpNames()[group] == "QUERY" {
		for pair := range bytes.SplitSeq(text[match[2*group]:match[2*group+1]], []byte("&")) {
			if key, value, ok := bytes.Cut(pair, []byte("=")); ok && bytes.Equal(key, c.text(2, row)) {
				return c.putText(value)
			}
		}
	}
	return c.putNull()
}

func randomUUID(c *Call, _ int) error {
	var id [16]byte
	rand.Read(id[:])
	id[6], id[8] = id[6]&0x0f|0x40, id[8]&0x3f|0x80
	return c.putData(fmt.Appendf(c.Out.Data, "%x-%x-%x-%x-%x", id[:4], id[4:6], id[6:8], id[8:10], id[10:]))
}
