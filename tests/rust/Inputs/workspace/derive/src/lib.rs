use proc_macro::TokenStream;

#[proc_macro]
pub fn from_macro(_: TokenStream) -> TokenStream {
    spin::sum(5).to_string().parse().unwrap()
}
